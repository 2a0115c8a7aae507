# Lengths are in metres: x runs east, and z south. docs/house.md explains the keys.
version: 1
start: [5.5, 2.25]
rooms:
  living room:
    x: [0, 5]
    z: [0, 5]
    furniture:
      - {type: sofa, at: [2.83, 0.55], facing: south, holds: [pillow, box]}
      - {type: dresser, at: [0.36, 1.98], facing: east, holds: [television, watch, alarm clock]}
      - {type: armchair, at: [4.48, 4.07], facing: west, holds: [box]}
      - {type: floor lamp, at: [0.33, 3.89], facing: east}
      - {type: coffee table, at: [1.97, 2.83], facing: east, holds: [tissue box, cell phone]}
      - {type: shelf, at: [1.28, 0.31], facing: south, holds: [box, vase]}
      - {type: ottoman, at: [0.42, 3.13], facing: east, holds: [remote control, pillow]}
      - {type: drawer, at: [4.23, 0.37], facing: south, holds: [pen, pencil]}
  kitchen:
    x: [5, 10]
    z: [0, 4.5]
    furniture:
      - {type: sink, at: [9.57, 1.53], facing: west, holds: [plate]}
      - {type: counter, at: [9.57, 2.84], facing: west, holds: [microwave, egg, apple, pepper shaker, knife]}
      - {type: stove, at: [6.58, 4.07], facing: north, holds: [pot]}
      - {type: counter, at: [7.79, 4.07], facing: north, holds: [pan, mug, dish sponge, tomato]}
      - {type: fridge, at: [7.53, 0.44], facing: south, holds: [egg, wine bottle]}
      - {type: cabinet, at: [5.73, 4.15], facing: north, holds: [pepper shaker, soap bottle]}
      - {type: drawer, at: [8.43, 0.37], facing: south, holds: [knife, dish sponge]}
      - {type: garbage can, at: [8.93, 4.13], facing: north, holds: [lettuce]}
      - {type: dining table, at: [5.93, 0.57], facing: south, holds: [pot, tomato, pepper shaker, spatula]}
  guest room:
    x: [0, 4]
    z: [5, 9]
    furniture:
      - {type: bed, at: [1.66, 7.87], facing: north, holds: [laptop, laptop]}
      - {type: desk, at: [0.42, 5.98], facing: east, holds: [desk lamp, alarm clock, alarm clock]}
      - {type: shelf, at: [3.69, 7.48], facing: west, holds: [box, box]}
      - {type: safe, at: [3.65, 8.53], facing: west, holds: [watch, key chain]}
  hallway:
    x: [4, 10]
    z: [5, 7]
    furniture:
      - {type: side table, at: [8.66, 5.37], facing: south, holds: [tissue box, vase]}
      - {type: plant, at: [7.18, 5.37], facing: south}
  bedroom:
    x: [4, 8.5]
    z: [7, 11]
    furniture:
      - {type: side table, at: [4.37, 8.56], facing: east, holds: [desk lamp, cd, pencil]}
      - {type: bed, at: [5.13, 9.68], facing: east, holds: [pillow, basketball]}
      - {type: desk, at: [8.08, 8.73], facing: west, holds: [tennis racket, tennis racket]}
      - {type: drawer, at: [7.03, 7.37], facing: south, holds: [credit card, cd]}
      - {type: plant, at: [7.58, 10.63], facing: north}
  bathroom:
    x: [10, 13]
    z: [4, 7.5]
    furniture:
      - {type: bathtub, at: [11.06, 4.51], facing: south, holds: [hand towel, cloth]}
      - {type: toilet, at: [12.35, 4.48], facing: south, holds: [candle]}
      - {type: sink, at: [12.57, 6.48], facing: west, holds: [soap bar]}
      - {type: cart, at: [10.58, 7.15], facing: north, holds: [cloth, soap bottle]}
doors:
  - {between: [living room, kitchen], at: [5, 2.25]}
  - {between: [living room, guest room], at: [3, 5]}
  - {between: [guest room, hallway], at: [4, 6]}
  - {between: [hallway, bedroom], at: [5.25, 7]}
  - {between: [hallway, bathroom], at: [10, 6]}
