# Lengths are in metres: x runs east, and z south. docs/house.md explains the keys.
version: 1
start: [6.5, 2.5]
rooms:
  kitchen:
    x: [6, 10.5]
    z: [0, 5]
    furniture:
      - {type: sink, at: [7.28, 4.57], facing: north, holds: [lettuce]}
      - {type: counter, at: [8.59, 4.57], facing: north, holds: [microwave, wine bottle, spoon, butter knife, knife]}
      - {type: counter, at: [7.73, 0.43], facing: south, holds: [cup, wine bottle, potato, lettuce]}
      - {type: stove, at: [8.94, 0.43], facing: south, holds: [kettle]}
      - {type: fridge, at: [10.06, 3.33], facing: west, holds: [apple, apple]}
      - {type: cabinet, at: [9.83, 0.35], facing: south, holds: [dish sponge, pan]}
      - {type: drawer, at: [6.37, 3.83], facing: east, holds: [fork]}
      - {type: garbage can, at: [6.37, 1.13], facing: east, holds: [tomato]}
  living room:
    x: [0.5, 6]
    z: [0, 4.5]
    furniture:
      - {type: sofa, at: [1.05, 2.38], facing: east, holds: [laptop, cell phone]}
      - {type: dresser, at: [5.18, 4.14], facing: north, holds: [television, remote control, remote control]}
      - {type: armchair, at: [2.27, 0.52], facing: south, holds: [key chain]}
      - {type: floor lamp, at: [3.09, 0.33], facing: south}
      - {type: coffee table, at: [3.93, 2.5], facing: north, holds: [statue, watch]}
      - {type: shelf, at: [3.78, 4.19], facing: north, holds: [tissue box, mug]}
      - {type: plant, at: [4.53, 0.37], facing: south}
      - {type: drawer, at: [5.43, 0.37], facing: south, holds: [cd, remote control]}
  bedroom:
    x: [0, 4.5]
    z: [4.5, 8.5]
    furniture:
      - {type: side table, at: [1.06, 8.13], facing: north, holds: [desk lamp, candle, cell phone]}
      - {type: bed, at: [2.18, 7.37], facing: north, holds: [baseball bat, laptop]}
      - {type: desk, at: [3.63, 4.92], facing: south, holds: [laptop, key chain]}
      - {type: drawer, at: [0.37, 5.88], facing: east, holds: [key chain, watch]}
      - {type: shelf, at: [3.48, 8.19], facing: north, holds: [candle, key chain]}
  bathroom:
    x: [4.5, 8]
    z: [5, 8]
    furniture:
      - {type: bathtub, at: [6.51, 7.49], facing: north, holds: [soap bottle, hand towel]}
      - {type: toilet, at: [6.5, 5.48], facing: south, holds: [cloth]}
      - {type: sink, at: [7.38, 5.43], facing: south, holds: [cloth]}
      - {type: cart, at: [5.18, 5.35], facing: south, holds: [hand towel, cloth]}
  dining room:
    x: [10.5, 14.5]
    z: [0.5, 4.5]
    furniture:
      - {type: dining table, at: [12.48, 2.44], facing: south, holds: [tomato, mug, pepper shaker, salt shaker]}
      - {type: chair, at: [13.15, 4.16], facing: north}
      - {type: chair, at: [13.65, 0.84], facing: south}
      - {type: cabinet, at: [11.98, 4.15], facing: north, holds: [plate, pan]}
      - {type: plant, at: [11.13, 0.87], facing: south}
doors:
  - {between: [kitchen, living room], at: [6, 2.5]}
  - {between: [living room, bedroom], at: [1.75, 4.5]}
  - {between: [bedroom, bathroom], at: [4.5, 7]}
  - {between: [kitchen, dining room], at: [10.5, 2]}
