# Lengths are in metres: x runs east, and z south. docs/house.md explains the keys.
version: 1
start: [6.5, 6.25]
rooms:
  bedroom:
    x: [0, 4.5]
    z: [0, 4]
    furniture:
      - {type: bed, at: [2.11, 1.13], facing: south, holds: [tennis racket, baseball bat]}
      - {type: side table, at: [3.23, 0.37], facing: south, holds: [desk lamp, cd, credit card]}
      - {type: desk, at: [3.33, 3.58], facing: north, holds: [credit card, credit card]}
      - {type: drawer, at: [0.58, 0.37], facing: south, holds: [credit card, credit card]}
      - {type: plant, at: [4.08, 0.37], facing: south}
  bathroom:
    x: [4.5, 8]
    z: [0.5, 4]
    furniture:
      - {type: bathtub, at: [5.71, 3.49], facing: north, holds: [soap bar, cloth]}
      - {type: toilet, at: [5.65, 0.98], facing: south, holds: [spray bottle]}
      - {type: sink, at: [7.57, 2.13], facing: west, holds: [soap bar]}
      - {type: cabinet, at: [6.43, 0.85], facing: south, holds: [candle, toilet paper]}
  living room:
    x: [0, 6]
    z: [4, 8.5]
    furniture:
      - {type: sofa, at: [3.93, 7.95], facing: north, holds: [laptop, cell phone]}
      - {type: dresser, at: [1.98, 8.14], facing: north, holds: [television, cd, remote control]}
      - {type: armchair, at: [0.52, 6.92], facing: east, holds: [cell phone]}
      - {type: floor lamp, at: [0.33, 5.94], facing: east}
      - {type: coffee table, at: [3.63, 5.96], facing: south, holds: [remote control, vase]}
      - {type: side table, at: [5.41, 4.37], facing: south, holds: [vase, mug]}
      - {type: ottoman, at: [3.73, 4.42], facing: south, holds: [cell phone, cell phone]}
      - {type: plant, at: [4.63, 4.37], facing: south}
  kitchen:
    x: [6, 11]
    z: [4, 8.5]
    furniture:
      - {type: sink, at: [7.88, 8.07], facing: north, holds: [spatula]}
      - {type: counter, at: [9.19, 8.07], facing: north, holds: [microwave, pot, plate, spoon]}
      - {type: stove, at: [8.23, 4.43], facing: south, holds: [pot]}
      - {type: counter, at: [9.44, 4.43], facing: south, holds: [coffee machine, dish sponge, salt shaker, fork, egg]}
      - {type: fridge, at: [6.83, 8.06], facing: north, holds: [mug, apple]}
      - {type: cabinet, at: [10.65, 6.28], facing: west, holds: [dish sponge, glass bottle]}
      - {type: drawer, at: [10.63, 7.23], facing: west, holds: [fork, knife]}
      - {type: garbage can, at: [10.63, 5.28], facing: west, holds: [lettuce]}
      - {type: dining table, at: [6.98, 4.57], facing: south, holds: [lettuce, plate, pot, wine bottle]}
doors:
  - {between: [bedroom, living room], at: [1.5, 4]}
  - {between: [bedroom, bathroom], at: [4.5, 1.5]}
  - {between: [living room, kitchen], at: [6, 6.25]}
