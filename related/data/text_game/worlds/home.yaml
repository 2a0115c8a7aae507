# Home: four rooms and four quests, after Narasimhan, Kulkarni and Barzilay (2015).
# docs/text_game.md explains every key.
version: 1
verbs: [eat, sleep, watch, exercise, go]
objects: [north, south, east, west, tv, bike, apple, bed]
step limit: 20
ends on win: yes
rewards: {step: -0.01, impossible: -0.1, win: 1}
start: [living room, garden, bedroom, kitchen]

quests:
  hungry:
    - You are not sleepy now but you are hungry now.
    - You are not bored now but you are hungry now.
    - You are not getting fat now but you are hungry now.
  sleepy:
    - You are not hungry now but you are sleepy now.
    - You are not bored now but you are sleepy now.
    - You are not getting fat now but you are sleepy now.
  bored:
    - You are not hungry now but you are bored now.
    - You are not sleepy now but you are bored now.
    - You are not getting fat now but you are bored now.
  getting fat:
    - You are not hungry now but you are getting fat now.
    - You are not sleepy now but you are getting fat now.
    - You are not bored now but you are getting fat now.

rooms:
  living room:
    text:
      - - A sofa faces the tv in the living room.
        - The tv is showing a film, and the sofa is empty.
        - Guests sit in this room to talk and to hear the news.
    commands:
      go east: {to: garden}
      go south: {to: bedroom}
      watch tv: {wins: bored}
      watch east:
      watch south:
  garden:
    text:
      - - A bike leans on a tree in the garden.
        - The grass is wet, and flowers grow around the bike.
        - Birds sing out here, and the sun shines on the grass.
    commands:
      go west: {to: living room}
      go south: {to: kitchen}
      exercise bike: {wins: getting fat}
      exercise west:
      exercise south:
  bedroom:
    text:
      - - A soft bed fills most of the quiet bedroom.
        - A pillow and a warm blanket lie on the bed.
        - The curtains are shut, and your clothes hang in the wardrobe.
    commands:
      go north: {to: living room}
      go east: {to: kitchen}
      sleep bed: {wins: sleepy}
      sleep north:
      sleep east:
  kitchen:
    text:
      - - A red apple waits on a plate in the kitchen.
        - Soup boils on the stove, next to an apple.
        - Meals are cooked here, and the sink is full of dishes.
    commands:
      go north: {to: garden}
      go west: {to: bedroom}
      eat apple: {wins: hungry}
      eat north:
      eat west:

# For the reworded test. No text above has any of the words on the right.
synonyms:
  hungry: starving
  sleepy: drowsy
  bored: uninterested
  fat: overweight
  sofa: couch
  tv: television
  film: movie
  guests: visitors
  talk: chat
  bike: bicycle
  garden: yard
  grass: lawn
  flowers: blossoms
  birds: sparrows
  bed: mattress
  bedroom: dormitory
  pillow: cushion
  blanket: quilt
  curtains: drapes
  clothes: shirts
  wardrobe: closet
  apple: pear
  kitchen: pantry
  soup: stew
  stove: oven
  meals: dinners
  cooked: baked
  dishes: pans
