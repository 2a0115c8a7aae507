# Lengths are in metres: x runs east, and z south. docs/house.md explains the keys.
version: 1
start: [2.5, 4]
rooms:
  kitchen:
    x: [0, 5]
    z: [0, 4.5]
    furniture:
      - {type: sink, at: [0.43, 1.78], facing: east, holds: [mug]}
      - {type: counter, at: [0.43, 3.09], facing: east, holds: [microwave, pot, lettuce, pepper shaker, bread]}
      - {type: stove, at: [2.48, 0.43], facing: south, holds: [kettle]}
      - {type: counter, at: [3.69, 0.43], facing: south, holds: [glass bottle, dish sponge, lettuce, pan]}
      - {type: fridge, at: [4.56, 3.38], facing: west, holds: [pan, mug]}
      - {type: cabinet, at: [4.65, 2.28], facing: west, holds: [bowl, mug]}
      - {type: drawer, at: [1.53, 0.37], facing: south, holds: [spatula]}
      - {type: garbage can, at: [3.78, 4.13], facing: north, holds: [potato]}
  dining room:
    x: [0, 5]
    z: [4.5, 8]
    furniture:
      - {type: dining table, at: [2.53, 6.16], facing: north, holds: [pot, pot, pepper shaker, pepper shaker]}
      - {type: chair, at: [0.34, 6.9], facing: east}
      - {type: chair, at: [0.34, 5.4], facing: east}
      - {type: shelf, at: [4.69, 7.33], facing: west, holds: [pepper shaker, salt shaker]}
      - {type: plant, at: [0.37, 6.08], facing: east}
  living room:
    x: [0, 5]
    z: [8, 12.5]
    furniture:
      - {type: sofa, at: [4.45, 9.18], facing: west, holds: [pillow, laptop]}
      - {type: dresser, at: [2.08, 12.14], facing: north, holds: [television, basketball, tissue box]}
      - {type: armchair, at: [0.52, 10.22], facing: east, holds: [basketball]}
      - {type: floor lamp, at: [3.14, 12.17], facing: north}
      - {type: coffee table, at: [2.48, 9.64], facing: south, holds: [tissue box, watering can]}
      - {type: shelf, at: [0.31, 11.23], facing: east, holds: [mug, tissue box]}
      - {type: ottoman, at: [0.42, 9.38], facing: east, holds: [book]}
      - {type: drawer, at: [0.98, 12.13], facing: north, holds: [pen]}
  hallway:
    x: [5, 7]
    z: [0, 12.5]
    furniture:
      - {type: side table, at: [6.06, 0.37], facing: south, holds: [pen, tissue box]}
      - {type: plant, at: [6.63, 4.88], facing: west}
  bedroom:
    x: [7, 11]
    z: [0, 4.5]
    furniture:
      - {type: bed, at: [8.86, 1.13], facing: south, holds: [pillow, laptop]}
      - {type: side table, at: [9.98, 0.37], facing: south, holds: [desk lamp, statue, statue]}
      - {type: desk, at: [8.93, 4.08], facing: north, holds: [alarm clock, pencil]}
      - {type: drawer, at: [7.37, 3.23], facing: east, holds: [newspaper, remote control]}
      - {type: safe, at: [10.18, 4.15], facing: north, holds: [credit card, key chain]}
  bathroom:
    x: [7, 10]
    z: [4.5, 8]
    furniture:
      - {type: bathtub, at: [9.49, 6.26], facing: west, holds: [soap bottle, dish sponge]}
      - {type: toilet, at: [7.55, 4.98], facing: south, holds: [spray bottle]}
      - {type: sink, at: [8.38, 4.93], facing: south, holds: [cloth]}
      - {type: cart, at: [8.63, 7.65], facing: north, holds: [candle, cloth]}
  guest room:
    x: [7, 11]
    z: [8, 12]
    furniture:
      - {type: bed, at: [9.87, 10.96], facing: west, holds: [laptop, baseball bat]}
      - {type: desk, at: [8.73, 8.42], facing: south, holds: [desk lamp, alarm clock, pen]}
      - {type: shelf, at: [7.31, 11.33], facing: east, holds: [cd, cd]}
      - {type: safe, at: [10.65, 9.73], facing: west, holds: [key chain, vase]}
doors:
  - {between: [kitchen, dining room], at: [2.5, 4.5]}
  - {between: [dining room, hallway], at: [5, 5.5]}
  - {between: [living room, hallway], at: [5, 11.5]}
  - {between: [bedroom, hallway], at: [7, 1.5]}
  - {between: [bathroom, hallway], at: [7, 7]}
  - {between: [guest room, hallway], at: [7, 9.5]}
  - {between: [dining room, living room], at: [1.25, 8]}
