# Lengths are in metres: x runs east, and z south. docs/house.md explains the keys.
version: 1
start: [8.5, 7.5]
rooms:
  bathroom:
    x: [0, 3.5]
    z: [0, 3]
    furniture:
      - {type: bathtub, at: [1.01, 0.51], facing: south, holds: [hand towel, soap bottle]}
      - {type: toilet, at: [1.95, 2.52], facing: north, holds: [cloth]}
      - {type: sink, at: [0.88, 2.57], facing: north, holds: [dish sponge]}
      - {type: cabinet, at: [2.93, 0.35], facing: south, holds: [candle, cloth]}
  bedroom:
    x: [3.5, 8]
    z: [0, 4]
    furniture:
      - {type: bed, at: [5.86, 1.13], facing: south, holds: [pillow, cell phone]}
      - {type: side table, at: [6.98, 0.37], facing: south, holds: [desk lamp, tissue box, credit card]}
      - {type: desk, at: [4.43, 3.58], facing: north, holds: [box, key chain]}
      - {type: drawer, at: [4.63, 0.37], facing: south, holds: [remote control, credit card]}
      - {type: shelf, at: [7.69, 3.18], facing: west, holds: [candle, cd]}
  living room:
    x: [3, 8]
    z: [4, 9]
    furniture:
      - {type: sofa, at: [6.03, 8.45], facing: north, holds: [box, newspaper]}
      - {type: dresser, at: [7.64, 5.63], facing: west, holds: [television, cd, cd]}
      - {type: armchair, at: [3.92, 4.52], facing: south, holds: [basketball]}
      - {type: floor lamp, at: [3.49, 8.67], facing: north}
      - {type: coffee table, at: [5.53, 6], facing: south, holds: [watering can, cell phone]}
      - {type: shelf, at: [4.28, 8.69], facing: north, holds: [book, mug]}
      - {type: ottoman, at: [3.42, 6.78], facing: east, holds: [cell phone, key chain]}
      - {type: plant, at: [7.63, 4.63], facing: west}
  kitchen:
    x: [8, 12.5]
    z: [4, 9]
    furniture:
      - {type: sink, at: [9.53, 8.57], facing: north, holds: [egg]}
      - {type: counter, at: [10.84, 8.57], facing: north, holds: [microwave, dish sponge, ladle, spoon]}
      - {type: stove, at: [8.43, 4.53], facing: east, holds: [pot]}
      - {type: counter, at: [8.43, 5.74], facing: east, holds: [wine bottle, bread, cup, potato]}
      - {type: fridge, at: [11.93, 4.44], facing: south, holds: [wine bottle, plate]}
      - {type: cabinet, at: [12.15, 6.78], facing: west, holds: [pepper shaker, pepper shaker]}
      - {type: drawer, at: [12.13, 7.73], facing: west, holds: [fork]}
      - {type: garbage can, at: [11.18, 4.37], facing: south, holds: [egg]}
  dining room:
    x: [8, 12]
    z: [0, 4]
    furniture:
      - {type: dining table, at: [10.08, 2.06], facing: north, holds: [salt shaker, tomato, bread, salt shaker]}
      - {type: chair, at: [11.66, 3.5], facing: west}
      - {type: chair, at: [8.34, 3.3], facing: east}
      - {type: cabinet, at: [10.08, 0.35], facing: south, holds: [bowl, pepper shaker]}
      - {type: plant, at: [8.37, 0.58], facing: east}
doors:
  - {between: [bathroom, bedroom], at: [3.5, 1.75]}
  - {between: [bedroom, living room], at: [6.5, 4]}
  - {between: [living room, kitchen], at: [8, 7.5]}
  - {between: [kitchen, dining room], at: [10, 4]}
