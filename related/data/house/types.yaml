# Every type of object. docs/house.md explains the keys.
# A solid is: shape, colour, then x, y, z of the middle of its base, then width, height and depth,
# all in centimetres. The front of an object is +z. A surface is: x, y, z, width and depth.
version: 1
types:
  # Things to carry
  apple: {can: [carry, slice, heat, cool, clean], solids: [ball crimson 0 0 0 19 18 19, round saddlebrown 0 17 0 2 5 2]}
  tomato: {can: [carry, slice, heat, cool, clean], solids: [ball orangered 0 0 0 20 15 20, round green 0 14 0 9 2 9]}
  potato: {can: [carry, slice, heat, cool, clean], solids: [ball peru 0 0 0 22 13 15]}
  lettuce: {can: [carry, slice, cool, clean], solids: [ball limegreen 0 0 0 24 21 24, ball palegreen 0 8 0 17 15 17]}
  bread: {can: [carry, slice, heat, cool], solids: [box burlywood 0 0 0 30 10 16, ball chocolate 0 4 0 30 14 16]}
  egg: {can: [carry, heat, cool, clean], solids: [ball ivory 0 0 0 13 17 13]}
  knife: {can: [carry, cut, clean], solids: [box silver 6 0 0 24 5 8, box black -12 0 0 12 6 6]}
  butter knife: {can: [carry, cut, clean], solids: [box gainsboro 5 0 0 18 4 7, box tan -10 0 0 12 5 6]}
  fork: {can: [carry, clean], solids: [box slategray -4 0 0 20 5 5, box slategray 7 0 0 3 5 12, box slategray 11 0 -5 8 5 2, box slategray 11 0 0 8 5 2, box slategray 11 0 5 8 5 2]}
  spoon: {can: [carry, clean], solids: [box lightsteelblue -5 0 0 18 5 5, ball lightsteelblue 8 0 0 13 7 11]}
  spatula: {can: [carry, clean], solids: [box darkred -7 0 0 20 5 5, box dimgray 9 0 0 14 5 14]}
  ladle: {can: [carry, clean], solids: [box dimgray -7 6 0 22 4 5, ball dimgray 9 0 0 15 12 15]}
  dish sponge: {can: [carry, clean], solids: [box yellow 0 0 0 18 6 12, box darkgreen 0 6 0 18 3 12]}
  kettle: {can: [carry, clean], solids: [ball firebrick 0 0 0 22 20 22, box firebrick 12 10 0 10 4 4, box black 0 20 0 16 4 4]}
  wine bottle: {can: [carry, cool], solids: [round darkgreen 0 0 0 12 20 12, round white 0 6 0 13 8 13, round darkgreen 0 20 0 5 11 5]}
  glass bottle: {can: [carry, cool], solids: [round paleturquoise 0 0 0 13 18 13, round paleturquoise 0 18 0 6 9 6]}
  salt shaker: {can: [carry], solids: [round white 0 0 0 11 14 11, ball silver 0 10 0 11 9 11]}
  pepper shaker: {can: [carry], solids: [round black 0 0 0 11 14 11, ball silver 0 10 0 11 9 11]}
  mug: {can: [carry, heat, cool, clean], takes: [pen, pencil, spoon, fork], solids: [round royalblue 0 0 0 16 15 16, round midnightblue 0 15 0 13 1 13, box royalblue 10 3 0 6 9 3]}
  cup: {can: [carry, heat, cool, clean], takes: [spoon, fork, butter knife], solids: [round hotpink 0 0 0 11 7 11, round hotpink 0 7 0 15 10 15, round purple 0 17 0 12 1 12]}
  bowl: {can: [carry, cool, clean], takes: [apple, tomato, egg, spoon, key chain, watch, credit card], solids: [round teal 0 0 0 16 3 16, round teal 0 3 0 28 7 28, round turquoise 0 10 0 24 1 24]}
  plate: {can: [carry, heat, cool, clean], takes: [apple, tomato, potato, egg, fork, dish sponge], solids: [round cornflowerblue 0 0 0 30 4 30, round white 0 4 0 24 1 24]}
  pan: {can: [carry, cool, clean], takes: [egg, potato, tomato, spatula, knife], solids: [round black -5 0 0 27 7 27, round dimgray -5 7 0 23 1 23, box black 14 4 0 14 3 4]}
  pot: {can: [carry, cool, clean], takes: [potato, apple, lettuce, ladle, spoon], solids: [round darkgray 0 0 0 26 15 26, round dimgray 0 15 0 22 1 22, box black 0 10 0 34 3 6]}
  box: {can: [carry], takes: [book, cell phone, key chain, remote control, watch, cd, pencil, candle], solids: [box tan 0 0 0 34 16 28, box saddlebrown 0 16 0 30 1 24]}
  book: {can: [carry], solids: [box darkred 0 0 0 20 2 26, box ivory 1 2 0 18 4 24, box darkred 0 6 0 20 2 26]}
  newspaper: {can: [carry], solids: [box gainsboro 0 0 0 30 4 22, box black 0 4 -7 24 1 3, box gray -6 4 3 11 1 11]}
  laptop: {can: [carry], solids: [box dimgray 0 0 0 32 3 24, box black 0 3 -11 32 20 2, box deepskyblue 0 5 -10 28 16 1]}
  cell phone: {can: [carry], solids: [box black 0 0 0 12 4 21, box cyan 0 4 0 10 1 17]}
  remote control: {can: [carry], solids: [box darkslategray 0 0 0 10 5 26, round red 0 5 -8 5 1 5, box silver 0 5 3 6 1 12]}
  credit card: {can: [carry], solids: [box mediumblue 0 0 0 20 4 13, box gold -5 4 0 5 1 4]}
  key chain: {can: [carry], solids: [round gold -6 0 0 12 5 12, box gold 6 0 0 14 5 4, box gold 10 0 3 4 5 5]}
  watch: {can: [carry], solids: [box saddlebrown 0 0 0 25 3 6, round gold 0 0 0 13 6 13, round white 0 6 0 10 1 10]}
  pen: {can: [carry], solids: [box blue -2 0 0 22 5 6, box silver 11 0 0 5 5 5]}
  pencil: {can: [carry], solids: [box orange 0 0 0 20 5 6, box pink -12 0 0 4 5 6, box black 12 1 0 4 3 3]}
  cd: {can: [carry], solids: [round plum 0 0 0 20 4 20, round black 0 4 0 5 1 5]}
  alarm clock: {can: [carry], solids: [box black 0 0 0 22 14 11, box red 0 4 6 16 7 1]}
  candle: {can: [carry], solids: [round cornsilk 0 0 0 12 15 12, ball orange 0 15 0 5 8 5]}
  statue: {can: [carry], solids: [box dimgray 0 0 0 15 5 15, ball goldenrod 0 5 0 14 20 11, ball goldenrod 0 23 0 9 9 9]}
  vase: {can: [carry], solids: [ball darkviolet 0 0 0 19 20 19, round darkviolet 0 17 0 9 12 9]}
  pillow: {can: [carry], solids: [ball khaki 0 0 0 40 14 30]}
  tissue box: {can: [carry], solids: [box lightskyblue 0 0 0 23 11 14, ball white 0 9 0 10 10 4]}
  basketball: {can: [carry], solids: [ball darkorange 0 0 0 26 26 26, round black 0 12 0 27 2 27]}
  baseball bat: {can: [carry], solids: [box burlywood 8 0 0 30 8 8, box black -15 2 0 16 4 4]}
  tennis racket: {can: [carry], solids: [round navy 8 0 0 30 4 23, round white 8 4 0 25 1 18, box black -15 0 0 18 4 5]}
  watering can: {can: [carry], solids: [round seagreen -4 0 0 19 20 19, box seagreen 11 13 0 15 4 4]}
  soap bar: {can: [carry, clean], solids: [ball pink 0 0 0 19 9 13]}
  soap bottle: {can: [carry], solids: [round mediumseagreen 0 0 0 13 17 13, box white 2 17 0 9 5 4]}
  spray bottle: {can: [carry], solids: [round gold 0 0 0 13 18 13, box red 3 18 0 14 7 5]}
  toilet paper: {can: [carry], solids: [round white 0 0 0 16 15 16, round tan 0 15 0 6 1 6]}
  cloth: {can: [carry, clean], solids: [box mediumpurple 0 0 0 22 5 18, ball mediumpurple 3 2 0 14 7 12]}
  hand towel: {can: [carry, clean], solids: [box coral 0 0 0 26 7 17, box white 7 0 0 4 8 18]}
  plunger: {can: [carry], solids: [ball darkred 0 0 0 17 11 17, round burlywood 0 10 0 5 28 5]}

  # Switches
  faucet: {can: [switch], solids: [round silver 0 0 0 9 26 9, box silver 0 24 5 9 7 19, box red -9 6 0 10 9 9, box blue 9 6 0 10 9 9, round deepskyblue 0 -12 11 4 36 4 on]}
  dial: {can: [switch], solids: [box dimgray 0 0 0 16 34 4, ball white 0 8 2 11 11 4, box lime 0 25 2 11 6 2 on]}
  desk lamp: {can: [switch, light], solids: [round black 0 0 0 18 4 18, round black 0 4 0 5 24 5, round darkolivegreen 0 26 0 27 19 27, round yellow 0 25 0 29 21 29 on]}
  floor lamp: {can: [switch, light], solids: [round black 0 0 0 34 4 34, round black 0 4 0 6 118 6, round wheat 0 120 0 40 36 40, round yellow 0 119 0 42 38 42 on]}
  television: {can: [switch], solids: [box black 0 0 0 30 6 18, box black 0 6 0 84 50 5, box skyblue 0 9 3 78 44 1 on]}

  # Containers that open
  fridge:
    can: [open, hollow]
    takes: [apple, tomato, potato, lettuce, bread, egg, wine bottle, glass bottle, bowl, pot, pan, plate, mug, cup]
    surfaces: [0 95 4 68 50, 0 50 4 68 50]
    solids: [box white 0 0 0 80 50 64, box lightcyan 0 50 -30 80 125 4, box white -38 50 0 4 125 64, box white 38 50 0 4 125 64, box white 0 171 0 80 4 64, box lightblue 0 92 0 72 3 60, box whitesmoke 0 48 34 80 127 4 door, box dimgray 30 85 37 4 45 3 door, box dimgray 0 140 36 80 2 1 door]
  microwave:
    can: [open, hollow]
    takes: [apple, tomato, potato, bread, egg, mug, cup, plate, bowl]
    with: {dial: 30 5 25}
    surfaces: [-9 3 2 52 38]
    solids: [box silver 0 0 0 80 3 46, box gainsboro 0 3 -22 80 41 2, box silver -39 3 0 2 41 46, box silver 30 3 0 20 41 46, box silver 0 42 0 80 2 46, box silver -10 0 24 60 44 2 door, box black -10 7 25 48 30 1 door]
  cabinet:
    can: [open, hollow]
    takes: [plate, bowl, mug, cup, pot, pan, kettle, glass bottle, salt shaker, pepper shaker, dish sponge, soap bar, soap bottle, spray bottle, toilet paper, cloth, candle, tissue box, vase]
    surfaces: [0 65 2 70 36]
    solids: [box sienna 0 0 0 80 65 46, box peru 0 65 -22 80 65 2, box sienna -39 65 0 2 65 46, box sienna 39 65 0 2 65 46, box sienna 0 128 0 80 2 46, box burlywood 0 63 24 80 67 2 door, ball gold 30 92 26 6 6 4 door]
  drawer:
    can: [open, hollow]
    takes: [knife, butter knife, fork, spoon, spatula, ladle, pen, pencil, cd, watch, key chain, credit card, cell phone, remote control, book, newspaper, cloth, soap bar, dish sponge]
    surfaces: [0 60 6 54 30]
    solids: [box saddlebrown 0 0 0 70 57 50, box saddlebrown 0 57 -24 70 25 2, box saddlebrown -34 57 0 2 25 50, box saddlebrown 34 57 0 2 25 50, box saddlebrown 0 82 0 70 3 50, box wheat 0 58 1 64 2 48 slides, box peru -31 60 1 2 10 48 slides, box peru 31 60 1 2 10 48 slides, box peru 0 57 26 70 25 2 slides, box gold 0 68 28 20 4 3 slides]
  safe:
    can: [open, hollow]
    takes: [watch, key chain, credit card, cd, cell phone, statue, vase]
    surfaces: [0 55 2 48 36]
    solids: [box darkslategray 0 0 0 60 55 46, box gray 0 55 -22 60 50 2, box darkslategray -29 55 0 2 50 46, box darkslategray 29 55 0 2 50 46, box darkslategray 0 103 0 60 2 46, box slategray 0 53 24 60 52 2 door, ball silver 8 72 25 15 15 4 door]

  # Furniture
  sink:
    can: [hollow]
    takes: [apple, tomato, potato, lettuce, egg, knife, butter knife, fork, spoon, spatula, ladle, mug, cup, bowl, plate, pan, pot, dish sponge, soap bar, cloth, hand towel]
    with: {faucet: 0 90 -26}
    surfaces: [0 78 6 72 38]
    solids: [box steelblue 0 0 0 90 76 62, box lightsteelblue 0 76 0 88 2 60, box white 0 76 -25 90 14 12, box white 0 76 29 90 12 4, box white -43 76 0 4 12 62, box white 43 76 0 4 12 62]
  garbage can:
    can: [hollow]
    takes: [apple, tomato, potato, lettuce, bread, egg, wine bottle, newspaper, pen, pencil, cd, soap bar, soap bottle, spray bottle, toilet paper, tissue box, cloth, dish sponge]
    surfaces: [0 36 0 40 40]
    solids: [box black 0 0 0 46 36 46, box forestgreen 0 0 -24 50 50 2, box forestgreen 0 0 24 50 50 2, box forestgreen -24 0 0 2 50 50, box forestgreen 24 0 0 2 50 50]
  bathtub:
    can: [hollow]
    takes: [soap bar, cloth, hand towel, dish sponge, soap bottle]
    surfaces: [0 30 0 140 54]
    solids: [box lightblue 0 0 0 156 30 70, box white 0 0 -35 166 55 8, box white 0 0 35 166 55 8, box white -79 0 0 8 55 78, box white 79 0 0 8 55 78, round silver -79 55 0 6 22 6, box silver -71 73 0 20 5 6]
  counter:
    takes: [apple, tomato, potato, lettuce, bread, egg, knife, butter knife, fork, spoon, spatula, ladle, dish sponge, kettle, wine bottle, glass bottle, salt shaker, pepper shaker, mug, cup, bowl, plate, pan, pot, soap bottle]
    surfaces: [0 90 0 150 56]
    solids: [box steelblue 0 0 -1 158 86 58, box linen 0 86 0 160 4 62, box lightsteelblue -39 10 28 70 68 2, box lightsteelblue 39 10 28 70 68 2]
  stove:
    takes: [pan, pot, kettle]
    surfaces: [0 90 2 62 52]
    solids: [box gainsboro 0 0 0 70 88 62, box dimgray 0 88 0 70 2 62, box black 0 22 31 54 42 2, box gray 0 70 32 54 3 4, box gainsboro 0 90 -29 70 16 4, round black -17 89 -11 22 1.2 22, round black 17 89 -11 22 1.2 22, round darkred -17 89 16 22 1.2 22, round black 17 89 16 22 1.2 22]
  coffee machine:
    takes: [mug]
    surfaces: [0 4 8 26 22]
    solids: [box black 0 0 0 32 4 42, box darkred 0 4 -14 32 42 14, box darkred 0 38 -2 32 8 18]
  dining table:
    takes: [apple, tomato, potato, lettuce, bread, egg, knife, butter knife, fork, spoon, spatula, ladle, wine bottle, glass bottle, salt shaker, pepper shaker, mug, cup, bowl, plate, pan, pot, newspaper, vase, laptop, book]
    surfaces: [0 76 0 140 82]
    solids: [box chocolate 0 71 0 150 5 90, box saddlebrown -68 0 -38 7 71 7, box saddlebrown 68 0 -38 7 71 7, box saddlebrown -68 0 38 7 71 7, box saddlebrown 68 0 38 7 71 7]
  chair:
    solids: [box peru 0 42 0 44 4 44, box peru 0 46 -20 44 46 4, box saddlebrown -19 0 -19 5 42 5, box saddlebrown 19 0 -19 5 42 5, box saddlebrown -19 0 19 5 42 5, box saddlebrown 19 0 19 5 42 5]
  coffee table:
    takes: [remote control, newspaper, book, key chain, watch, credit card, cell phone, candle, statue, vase, tissue box, box, bowl, plate, mug, laptop, watering can]
    surfaces: [0 44 0 102 54]
    solids: [box tan 0 39 0 110 5 60, box black -48 0 0 6 39 52, box black 48 0 0 6 39 52]
  side table:
    takes: [alarm clock, cell phone, book, watch, key chain, credit card, pen, pencil, cd, candle, tissue box, mug, cup, vase, statue, soap bar, spray bottle, apple]
    surfaces: [0 62 0 62 46]
    solids: [box rosybrown 0 57 0 66 5 50, round saddlebrown 0 4 0 9 53 9, round saddlebrown 0 0 0 38 4 38]
  desk:
    takes: [laptop, book, pen, pencil, cd, cell phone, credit card, key chain, alarm clock, mug, bowl, box, tissue box, tennis racket]
    surfaces: [0 76 0 124 54]
    solids: [box wheat 0 72 0 130 4 60, box tan 44 0 0 40 72 56, box tan -62 0 0 4 72 56, box dimgray 44 56 29 14 3 2, box dimgray 44 30 29 14 3 2]
  dresser:
    takes: [alarm clock, watch, key chain, credit card, cd, book, box, statue, vase, candle, tissue box, remote control, bowl, basketball, cloth]
    surfaces: [0 82 0 122 44]
    solids: [box maroon 0 0 0 130 82 48, box indianred 0 8 24 118 30 2, box indianred 0 44 24 118 30 2, box gold 0 22 26 24 3 2, box gold 0 58 26 24 3 2]
  shelf:
    takes: [book, statue, vase, cd, candle, box, alarm clock, bowl, mug, tissue box, toilet paper, soap bottle, spray bottle, watering can, salt shaker, pepper shaker, key chain]
    surfaces: [0 100 2 90 32, 0 52 2 90 32]
    solids: [box tan 0 0 -18 100 160 2, box burlywood -49 0 0 2 160 38, box burlywood 49 0 0 2 160 38, box burlywood 0 49 0 96 3 38, box burlywood 0 97 0 96 3 38, box burlywood 0 157 0 96 3 38]
  sofa:
    takes: [pillow, remote control, newspaper, book, laptop, cell phone, key chain, credit card, box]
    surfaces: [0 45 10 150 58]
    solids: [box darkcyan 0 0 0 190 32 86, box lightseagreen 0 32 10 158 13 66, box darkcyan 0 32 -33 190 56 20, box darkcyan -87 32 0 16 32 86, box darkcyan 87 32 0 16 32 86]
  armchair:
    takes: [pillow, remote control, newspaper, book, laptop, cell phone, key chain, credit card, box, basketball]
    surfaces: [0 45 9 56 54]
    solids: [box darkgoldenrod 0 0 0 88 32 80, box goldenrod 0 32 9 60 13 62, box darkgoldenrod 0 32 -31 88 58 18, box darkgoldenrod -37 32 0 14 30 80, box darkgoldenrod 37 32 0 14 30 80]
  ottoman:
    takes: [pillow, remote control, newspaper, book, cell phone, key chain]
    surfaces: [0 42 0 54 54]
    solids: [box black 0 0 0 50 8 50, box indigo 0 8 0 60 34 60]
  bed:
    takes: [pillow, book, laptop, cell phone, newspaper, basketball, baseball bat, tennis racket]
    surfaces: [0 55 30 130 125]
    solids: [box saddlebrown 0 0 0 146 30 200, box white 0 30 0 140 22 196, box slateblue 0 32 30 144 23 138, box saddlebrown 0 0 -98 146 105 6, ball white -35 50 -72 56 18 38, ball white 35 50 -72 56 18 38]
  toilet:
    takes: [toilet paper, soap bar, soap bottle, spray bottle, candle, tissue box, cloth, hand towel]
    surfaces: [0 84 -22 50 24]
    solids: [round white 0 0 6 30 28 44, round white 0 28 13 44 14 48, round lightblue 0 42 13 30 1 34, box white 0 34 -22 54 50 28, box silver 18 72 -7 9 3 2]
  cart:
    takes: [toilet paper, soap bar, soap bottle, spray bottle, candle, tissue box, cloth, hand towel, plunger, dish sponge]
    surfaces: [0 78 0 76 42]
    solids: [box lightseagreen 0 74 0 80 4 46, box lightseagreen 0 22 0 80 4 46, box silver -38 0 -21 4 74 4, box silver 38 0 -21 4 74 4, box silver -38 0 21 4 74 4, box silver 38 0 21 4 74 4]
  plant:
    solids: [round sienna 0 0 0 32 32 32, round saddlebrown 0 32 0 5 30 5, ball forestgreen 0 55 0 50 55 50, ball green 6 95 0 32 36 32]
