# Lengths are in metres: x runs east, and z south. docs/house.md explains the keys.
version: 1
start: [4.5, 3.5]
rooms:
  kitchen:
    x: [0, 5]
    z: [0, 4.5]
    furniture:
      - {type: counter, at: [0.43, 0.98], facing: east, holds: [microwave, dish sponge, egg, tomato, salt shaker]}
      - {type: sink, at: [0.43, 2.29], facing: east, holds: [tomato]}
      - {type: stove, at: [4.57, 0.53], facing: west, holds: [kettle]}
      - {type: counter, at: [4.57, 1.74], facing: west, holds: [spoon, egg, egg, tomato]}
      - {type: fridge, at: [0.44, 3.23], facing: east, holds: [potato, bowl]}
      - {type: cabinet, at: [2.43, 4.15], facing: north, holds: [pepper shaker, glass bottle]}
      - {type: drawer, at: [3.68, 4.13], facing: north, holds: [butter knife]}
      - {type: garbage can, at: [1.18, 4.13], facing: north, holds: [soap bottle]}
      - {type: dining table, at: [2.48, 0.57], facing: south, holds: [ladle, potato, tomato, pepper shaker]}
  living room:
    x: [5, 10]
    z: [0, 4.5]
    furniture:
      - {type: sofa, at: [9.45, 2.18], facing: west, holds: [book, key chain]}
      - {type: dresser, at: [7.63, 0.36], facing: south, holds: [television, remote control, watch]}
      - {type: armchair, at: [5.52, 1.42], facing: east, holds: [credit card]}
      - {type: floor lamp, at: [8.74, 4.17], facing: north}
      - {type: coffee table, at: [6.98, 2.94], facing: north, holds: [box, mug]}
      - {type: side table, at: [9.63, 3.56], facing: west, holds: [pen, vase]}
      - {type: ottoman, at: [9.58, 0.48], facing: west, holds: [key chain, cell phone]}
      - {type: drawer, at: [6.38, 0.37], facing: south, holds: [credit card, cell phone]}
  bedroom:
    x: [4, 8.5]
    z: [4.5, 8.5]
    furniture:
      - {type: bed, at: [6.31, 7.37], facing: north, holds: [tennis racket, pillow]}
      - {type: side table, at: [7.43, 8.13], facing: north, holds: [desk lamp, alarm clock]}
      - {type: desk, at: [4.83, 8.08], facing: north, holds: [mug, mug]}
      - {type: drawer, at: [5.63, 4.87], facing: south, holds: [watch, pen]}
      - {type: shelf, at: [8.19, 5.18], facing: west, holds: [vase, box]}
  bathroom:
    x: [0.5, 4]
    z: [4.5, 7.5]
    furniture:
      - {type: bathtub, at: [1.76, 6.99], facing: north, holds: [dish sponge, soap bottle]}
      - {type: toilet, at: [1.15, 4.98], facing: south, holds: [cloth]}
      - {type: sink, at: [2.03, 4.93], facing: south, holds: [cloth]}
      - {type: garbage can, at: [3.53, 4.87], facing: south, holds: [tissue box]}
doors:
  - {between: [kitchen, living room], at: [5, 3.5]}
  - {between: [living room, bedroom], at: [7, 4.5]}
  - {between: [bedroom, bathroom], at: [4, 6]}
