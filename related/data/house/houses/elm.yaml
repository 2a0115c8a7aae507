# Lengths are in metres: x runs east, and z south. docs/house.md explains the keys.
version: 1
start: [4.5, 2.75]
rooms:
  kitchen:
    x: [0, 5]
    z: [0, 4]
    furniture:
      - {type: counter, at: [1.53, 0.43], facing: south, holds: [microwave, pot, plate, pepper shaker]}
      - {type: sink, at: [2.84, 0.43], facing: south, holds: [potato]}
      - {type: counter, at: [2.43, 3.57], facing: north, holds: [coffee machine, glass bottle, bread, spoon, bread]}
      - {type: stove, at: [3.64, 3.57], facing: north, holds: [pan]}
      - {type: fridge, at: [0.44, 2.28], facing: east, holds: [lettuce, wine bottle]}
      - {type: cabinet, at: [4.65, 1.03], facing: west, holds: [pan, dish sponge]}
      - {type: drawer, at: [0.37, 3.38], facing: east, holds: [fork]}
      - {type: garbage can, at: [0.37, 1.08], facing: east, holds: [soap bottle]}
  dining room:
    x: [5, 9]
    z: [0, 4]
    furniture:
      - {type: dining table, at: [6.91, 2.13], facing: west, holds: [pepper shaker, salt shaker, salt shaker, spoon]}
      - {type: chair, at: [8.55, 3.66], facing: north}
      - {type: chair, at: [8.66, 1.5], facing: west}
      - {type: shelf, at: [5.31, 1.18], facing: east, holds: [bowl, soap bottle]}
      - {type: plant, at: [8.03, 0.37], facing: south}
  living room:
    x: [4, 9]
    z: [4, 8.5]
    furniture:
      - {type: sofa, at: [5.33, 7.95], facing: north, holds: [cell phone, box]}
      - {type: dresser, at: [8.64, 5.63], facing: west, holds: [television, book, watch]}
      - {type: armchair, at: [5.57, 4.52], facing: south, holds: [key chain]}
      - {type: floor lamp, at: [7.54, 8.17], facing: north}
      - {type: coffee table, at: [7.1, 6.03], facing: west, holds: [watch, cell phone]}
      - {type: side table, at: [4.56, 4.37], facing: south, holds: [candle, pen]}
      - {type: ottoman, at: [8.58, 4.53], facing: west, holds: [key chain, key chain]}
      - {type: drawer, at: [6.73, 8.13], facing: north, holds: [newspaper, credit card]}
  bedroom:
    x: [0, 4]
    z: [4, 8.5]
    furniture:
      - {type: bed, at: [1.13, 4.96], facing: east, holds: [basketball, baseball bat]}
      - {type: side table, at: [0.37, 6.08], facing: east, holds: [desk lamp, cd, credit card]}
      - {type: desk, at: [1.78, 8.08], facing: north, holds: [tennis racket, cd]}
      - {type: drawer, at: [3.63, 4.73], facing: west, holds: [watch, credit card]}
      - {type: safe, at: [3.65, 7.38], facing: west, holds: [cd, cd]}
  bathroom:
    x: [9, 12]
    z: [5, 8.5]
    furniture:
      - {type: bathtub, at: [10.46, 5.51], facing: south, holds: [soap bottle, hand towel]}
      - {type: toilet, at: [10.15, 8.02], facing: north, holds: [soap bar]}
      - {type: sink, at: [10.93, 8.07], facing: north, holds: [cloth]}
      - {type: cabinet, at: [11.65, 6.38], facing: west, holds: [cloth, toilet paper]}
doors:
  - {between: [kitchen, dining room], at: [5, 2.75]}
  - {between: [dining room, living room], at: [7.25, 4]}
  - {between: [living room, bedroom], at: [4, 6]}
  - {between: [living room, bathroom], at: [9, 7.25]}
