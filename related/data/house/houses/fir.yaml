# Lengths are in metres: x runs east, and z south. docs/house.md explains the keys.
version: 1
start: [2.25, 6.5]
rooms:
  bedroom:
    x: [0, 4]
    z: [0, 4]
    furniture:
      - {type: bed, at: [2.87, 1.06], facing: west, holds: [cell phone, basketball]}
      - {type: side table, at: [3.63, 2.18], facing: west, holds: [desk lamp, mug, mug]}
      - {type: desk, at: [0.42, 2.18], facing: east, holds: [pen, key chain]}
      - {type: drawer, at: [0.37, 3.28], facing: east, holds: [cell phone, pen]}
      - {type: plant, at: [0.37, 0.58], facing: east}
  bathroom:
    x: [4, 7]
    z: [0.5, 4]
    furniture:
      - {type: bathtub, at: [6.49, 1.51], facing: west, holds: [dish sponge, soap bar]}
      - {type: toilet, at: [6.52, 3.45], facing: west, holds: [tissue box]}
      - {type: sink, at: [4.43, 2.08], facing: east, holds: [soap bar]}
      - {type: cabinet, at: [4.35, 1.08], facing: east, holds: [toilet paper, cloth]}
  guest room:
    x: [7, 11]
    z: [0, 4]
    furniture:
      - {type: bed, at: [8.13, 1.66], facing: east, holds: [cell phone, baseball bat]}
      - {type: desk, at: [10.58, 1.38], facing: west, holds: [desk lamp, laptop, alarm clock]}
      - {type: shelf, at: [8.28, 3.69], facing: north, holds: [book, vase]}
      - {type: side table, at: [9.66, 0.37], facing: south, holds: [mug, pencil]}
  hallway:
    x: [0, 11]
    z: [4, 6]
    furniture:
      - {type: side table, at: [0.37, 4.51], facing: east, holds: [book, candle]}
      - {type: plant, at: [6.53, 4.37], facing: south}
  kitchen:
    x: [0, 5.5]
    z: [6, 10]
    furniture:
      - {type: sink, at: [0.43, 7.03], facing: east, holds: [knife]}
      - {type: counter, at: [0.43, 8.34], facing: east, holds: [microwave, lettuce, potato, potato, potato]}
      - {type: stove, at: [1.23, 9.57], facing: north, holds: [pot]}
      - {type: counter, at: [2.44, 9.57], facing: north, holds: [coffee machine, plate, bread, pot]}
      - {type: fridge, at: [5.06, 6.83], facing: west, holds: [lettuce, plate]}
      - {type: cabinet, at: [5.15, 7.93], facing: west, holds: [pot, soap bottle]}
      - {type: drawer, at: [4.53, 9.63], facing: north, holds: [butter knife, spoon]}
      - {type: garbage can, at: [3.43, 6.37], facing: south, holds: [soap bottle]}
  living room:
    x: [5.5, 11]
    z: [6, 10.5]
    furniture:
      - {type: sofa, at: [7.48, 6.55], facing: south, holds: [box, book]}
      - {type: dresser, at: [10.64, 9.08], facing: west, holds: [television, tissue box, candle]}
      - {type: armchair, at: [10.48, 7.72], facing: west, holds: [laptop]}
      - {type: floor lamp, at: [5.83, 8.09], facing: east}
      - {type: coffee table, at: [7.63, 8.95], facing: north, holds: [statue, newspaper]}
      - {type: shelf, at: [5.81, 9.53], facing: east, holds: [alarm clock, vase]}
      - {type: ottoman, at: [5.92, 7.38], facing: east, holds: [remote control, pillow]}
      - {type: plant, at: [5.87, 8.68], facing: east}
doors:
  - {between: [bedroom, hallway], at: [2.75, 4]}
  - {between: [bathroom, hallway], at: [5, 4]}
  - {between: [guest room, hallway], at: [10, 4]}
  - {between: [kitchen, hallway], at: [2.25, 6]}
  - {between: [living room, hallway], at: [10, 6]}
