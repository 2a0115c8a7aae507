# Lengths are in metres: x runs east, and z south. docs/house.md explains the keys.
version: 1
start: [4.25, 7]
rooms:
  guest room:
    x: [0, 4]
    z: [0, 4]
    furniture:
      - {type: bed, at: [1.13, 2.21], facing: east, holds: [cell phone, book]}
      - {type: desk, at: [3.13, 0.42], facing: south, holds: [desk lamp, pencil, tissue box]}
      - {type: shelf, at: [1.83, 0.31], facing: south, holds: [key chain, mug]}
      - {type: side table, at: [2.56, 3.63], facing: north, holds: [watch, tissue box]}
  living room:
    x: [4, 9.5]
    z: [0, 4.5]
    furniture:
      - {type: sofa, at: [8.95, 1.63], facing: west, holds: [key chain, box]}
      - {type: dresser, at: [5.03, 0.36], facing: south, holds: [television, statue, statue]}
      - {type: armchair, at: [8.98, 3.42], facing: west, holds: [newspaper]}
      - {type: floor lamp, at: [6.64, 0.33], facing: south}
      - {type: coffee table, at: [5.97, 2.53], facing: east, holds: [candle, statue]}
      - {type: shelf, at: [7.93, 4.19], facing: north, holds: [mug, statue]}
      - {type: plant, at: [7.38, 0.37], facing: south}
      - {type: plant, at: [8.13, 0.37], facing: south}
  hallway:
    x: [2, 11]
    z: [4.5, 6.5]
    furniture:
      - {type: side table, at: [2.37, 5.26], facing: east, holds: [tissue box, key chain]}
      - {type: plant, at: [8.13, 4.87], facing: south}
  kitchen:
    x: [0.5, 5.5]
    z: [6.5, 11]
    furniture:
      - {type: counter, at: [1.98, 10.57], facing: north, holds: [microwave, butter knife, lettuce, apple]}
      - {type: sink, at: [3.29, 10.57], facing: north, holds: [knife]}
      - {type: stove, at: [5.07, 8.68], facing: west, holds: [pot]}
      - {type: counter, at: [5.07, 9.89], facing: west, holds: [coffee machine, lettuce, kettle, kettle]}
      - {type: fridge, at: [0.94, 8.58], facing: east, holds: [bowl, bowl]}
      - {type: cabinet, at: [1.23, 6.85], facing: south, holds: [cup, bowl]}
      - {type: drawer, at: [5.13, 7.73], facing: west, holds: [butter knife, dish sponge]}
      - {type: garbage can, at: [0.87, 9.88], facing: east, holds: [potato]}
      - {type: dining table, at: [2.53, 7.07], facing: south, holds: [ladle, egg, spoon, wine bottle]}
  bedroom:
    x: [5.5, 10]
    z: [6.5, 10.5]
    furniture:
      - {type: side table, at: [6.51, 10.13], facing: north, holds: [desk lamp, alarm clock]}
      - {type: bed, at: [7.63, 9.37], facing: north, holds: [pillow, laptop]}
      - {type: desk, at: [8.98, 6.92], facing: south, holds: [box, cell phone]}
      - {type: drawer, at: [9.33, 10.13], facing: north, holds: [book, pencil]}
      - {type: plant, at: [9.63, 8.48], facing: west}
  bathroom:
    x: [11, 14]
    z: [3.5, 7]
    furniture:
      - {type: bathtub, at: [13.49, 5.31], facing: west, holds: [soap bar, soap bottle]}
      - {type: toilet, at: [12.4, 3.98], facing: south, holds: [soap bottle]}
      - {type: sink, at: [12.53, 6.57], facing: north, holds: [dish sponge]}
      - {type: garbage can, at: [11.63, 6.63], facing: north, holds: [soap bar]}
doors:
  - {between: [guest room, living room], at: [4, 2.25]}
  - {between: [living room, hallway], at: [6.25, 4.5]}
  - {between: [hallway, kitchen], at: [4.25, 6.5]}
  - {between: [hallway, bedroom], at: [6.5, 6.5]}
  - {between: [hallway, bathroom], at: [11, 5.5]}
