# Lengths are in metres: x runs east, and z south. docs/house.md explains the keys.
version: 1
start: [5, 6.75]
rooms:
  living room:
    x: [0, 5.5]
    z: [0, 4.5]
    furniture:
      - {type: sofa, at: [3.93, 0.55], facing: south, holds: [remote control, credit card]}
      - {type: dresser, at: [0.36, 2.83], facing: east, holds: [television, vase, watch]}
      - {type: armchair, at: [0.52, 1.22], facing: east, holds: [book]}
      - {type: floor lamp, at: [2.69, 4.17], facing: north}
      - {type: coffee table, at: [3.18, 2.5], facing: north, holds: [credit card, book]}
      - {type: side table, at: [2.16, 0.37], facing: south, holds: [book, pen]}
      - {type: ottoman, at: [0.42, 3.98], facing: east, holds: [pillow]}
      - {type: plant, at: [1.38, 0.37], facing: south}
  kitchen:
    x: [0, 5.5]
    z: [4.5, 9]
    furniture:
      - {type: sink, at: [2.28, 4.93], facing: south, holds: [apple]}
      - {type: counter, at: [3.59, 4.93], facing: south, holds: [microwave, knife, glass bottle, glass bottle, spatula]}
      - {type: stove, at: [0.43, 5.63], facing: east, holds: [pot]}
      - {type: counter, at: [0.43, 6.84], facing: east, holds: [coffee machine, bowl, apple, fork, wine bottle]}
      - {type: fridge, at: [4.58, 8.56], facing: north, holds: [egg, lettuce]}
      - {type: cabinet, at: [1.23, 4.85], facing: south, holds: [kettle, pan]}
      - {type: drawer, at: [3.48, 8.63], facing: north, holds: [ladle, butter knife]}
      - {type: garbage can, at: [4.83, 4.87], facing: south, holds: [tomato]}
      - {type: dining table, at: [1.93, 8.43], facing: north, holds: [fork, pepper shaker, wine bottle, glass bottle]}
  hallway:
    x: [5.5, 7.5]
    z: [0, 9]
    furniture:
      - {type: side table, at: [7.13, 6.96], facing: west, holds: [cd, tissue box]}
      - {type: plant, at: [6.93, 0.37], facing: south}
  bedroom:
    x: [7.5, 11.5]
    z: [0, 4.5]
    furniture:
      - {type: bed, at: [10.37, 1.26], facing: west, holds: [baseball bat, baseball bat]}
      - {type: side table, at: [11.13, 2.38], facing: west, holds: [desk lamp, credit card, pencil]}
      - {type: desk, at: [7.92, 0.93], facing: east, holds: [pencil, mug]}
      - {type: dresser, at: [10.53, 4.14], facing: north, holds: [book, basketball]}
      - {type: safe, at: [9.33, 4.15], facing: north, holds: [vase, watch]}
  bathroom:
    x: [7.5, 11]
    z: [4.5, 8]
    furniture:
      - {type: bathtub, at: [10.49, 6.61], facing: west, holds: [hand towel, cloth]}
      - {type: toilet, at: [9.15, 4.98], facing: south, holds: [spray bottle]}
      - {type: sink, at: [7.93, 6.93], facing: east, holds: [cloth]}
      - {type: garbage can, at: [10.63, 5.23], facing: west, holds: [tissue box]}
doors:
  - {between: [living room, hallway], at: [5.5, 3]}
  - {between: [kitchen, hallway], at: [5.5, 6.75]}
  - {between: [bedroom, hallway], at: [7.5, 3.5]}
  - {between: [bathroom, hallway], at: [7.5, 5.5]}
