# Fantasy: the map of Evennia's tutorial, as Narasimhan, Kulkarni and Barzilay (2015) used it.
# The descriptions are this project's own. docs/text_game.md explains every key.
version: 1
verbs: [get, light, stab, climb, move, go]
objects: [
  here, old well, wooden sign, gnarled old trees, barrel, obelisk, ghost, stone sarcophagus,
  root covered wall, foggy tentacles, north, south, east, west, up, down, bridge, northern path,
  back to cliff, enter, leave, hole into cliff, climb the chain, standing archway, castle corner,
  ruined gatehouse, gatehouse, courtyard, along inner wall, temple, stairs down, antechamber,
  blue bird tomb, tomb of woman on horse, tomb of the crowned queen, tomb of the shield,
  tomb of the hero,
]
step limit: 250
ends on win: no
cue: yes
everywhere: [here]
rewards: {step: -0.01, impossible: -1, win: 5, fall: -0.5, look again: -0.01}
replies:
  impossible: You cannot do that here.
  fall: Your foot slips, and you fall!
start: [cliff]
quests:
  cross the bridge:

shared:
  - &weather
    - Cold rain comes in from the sea in long grey sheets, and runs down inside your collar.
    - Thunder rolls somewhere behind the clouds, and for a moment the whole sky turns white.
    - The wind drops for a breath or two, and then returns harder than it was before.
    - A few gulls fight their way through the storm, crying to one another as they go.
    - Mist drifts past in torn strips, so that things appear and vanish again as you watch.
  - &indoors
    - Water drips somewhere in the dark, slowly and evenly, like a clock that nobody has wound.
    - The air is stale and cold, and your breath hangs in front of your face.
    - Something small runs over your boot and is gone before you can see what it was.
    - Far above you the storm goes on, but down here it is only a low murmur.
  - &moods
    - A plank cracks under your heel, and you watch the pieces spin down until the spray hides them.
    - The ropes groan like a tired animal, and you grip them until your knuckles turn white.
    - A gust swings the whole bridge sideways, and your stomach follows it a moment later.
    - Far below, a wave bursts on the rocks and throws its foam almost up to your boots.
    - Green slime covers the wood here, so you slide each foot forward instead of lifting it.
    - A gull lands on the rope beside you, looks you over without pity, and flies away again.
    - Through a gap where two planks are missing, you see black water turning in slow circles.
    - Rain stings your eyes so badly that for a while you must feel for the way ahead.
    - You hear a knot tighten somewhere behind you, and you decide that you will not look round.
    - Lightning shows you every frayed strand of the ropes, and you wish that it had not.
  - &swaying
    - The bridge is no wider than your shoulders, and it sways with every step that you take.
    - Only old rope and rotten planks lie between you and a very long drop into the sea.
    - Nobody has mended this bridge for many years, and it trembles under your weight.
  - &tomb
    - The door is low and narrow, and beyond it the floor sounds hollow when you tap it.
    - Dust lies thick on the threshold, and no footprints lead back out of the doorway.

rooms:
  cliff:
    text:
      - - You stand on a high cliff by the coast, where the land ends in bare rock. An old rope bridge leads east, towards a ruined castle.
        - The road ends at the edge of a steep cliff. To the east, a hanging bridge reaches out to an island with a castle on it.
        - Short grass covers the top of this cliff, high above the shore. Two posts mark the start of a bridge that runs east.
      - - There is an old well here, with a wooden sign beside it. Some gnarled old trees lean away from the sea.
        - Gnarled old trees stand in a huddle near an old well, and a wooden sign creaks on its nail.
      - *weather
    things: [old well, wooden sign, gnarled old trees]
    commands:
      go bridge: {to: bridge 0}
      go east: {to: bridge 0}
      climb gnarled old trees: {sets: path seen, reply: "From the branches, you spot a path to the north."}
      go northern path: {to: outside the inn, needs: path seen}
      go north: {to: outside the inn, needs: path seen}
      get old well: {reply: It is built into the ground.}
      get wooden sign: {reply: It is nailed in place.}
  outside the inn:
    text:
      - - The path ends in a clearing, in front of a small inn with a mossy roof. Yellow light shines from its windows, and smoke rises from the chimney.
        - You are outside an inn that stands alone among the pines. A lantern hangs over its door, and you can smell bread and wood smoke.
      - You can enter the inn, or follow the muddy track between the bushes back to the cliff.
      - *weather
    commands:
      go back to cliff: {to: cliff}
      go enter: {to: inn}
  inn:
    text:
      - - The inn has one low room, with a fire at the far end and a few heavy tables. The landlord nods to you, and goes on drying a mug.
        - Warm air and the smell of ale meet you inside the inn. Two farmers stop talking, look at your wet clothes, and turn back to their cards.
      - - A barrel by the door holds the swords and spears that earlier travellers left behind. None of them came back to ask for one. You can leave whenever you like.
        - In the corner stands a barrel of rusty weapons, which the landlord keeps for anyone foolish enough to visit the castle. The door behind you is the only way to leave.
    things: [barrel]
    commands:
      go leave: {to: outside the inn}
      get barrel: {reply: It is far too heavy.}
  bridge 0:
    text:
      - You have only just stepped onto the bridge. The cliff is close behind you to the west, and the castle is a small shape far to the east.
      - *swaying
      - *moods
    fall: &fall {chance: 0.05, to: ledge}
    commands:
      go west: {to: cliff}
      go east: {to: bridge 1}
  bridge 1:
    text:
      - The bridge slopes down ahead of you. Most of it still lies to the east, and the trees on the cliff in the west are growing smaller.
      - *swaying
      - *moods
    fall: *fall
    commands:
      go west: {to: bridge 0}
      go east: {to: bridge 2}
  bridge 2:
    text:
      - You are in the middle of the bridge, where it hangs lowest. Solid ground is just as distant to the east as it is to the west.
      - *swaying
      - *moods
    fall: *fall
    commands:
      go west: {to: bridge 1}
      go east: {to: bridge 3}
  bridge 3:
    text:
      - The bridge begins to rise again. In the east you can make out the broken towers of the castle, while the west is lost in fog.
      - *swaying
      - *moods
    fall: *fall
    commands:
      go west: {to: bridge 2}
      go east: {to: bridge 4}
  bridge 4:
    text:
      - You are almost at the end of the bridge. One more step east would bring you to the castle gate, and the long way west lies behind you.
      - *swaying
      - *moods
    fall: *fall
    commands:
      go west: {to: bridge 3}
      go east: {to: gatehouse, wins: cross the bridge}
  ledge:
    text:
      - - You lie bruised on a narrow ledge that sticks out of the cliff, a little above the waves. The bridge is a thin line high over your head.
        - A shelf of wet stone has broken your fall. The cliff above this ledge is too smooth to climb, and the sea below is too wild to swim.
      - Behind a curtain of seaweed there is a hole in the cliff, just large enough to crawl into.
      - *weather
    commands:
      go hole into cliff: {to: passages}
  passages:
    text:
      - - You creep through underground passages that the sea has cut into the rock. They twist and divide, but all of them end at the bottom of one round shaft.
        - These tunnels are low and half full of mud. After many wrong turns you reach a pool, where a little daylight falls from a shaft in the roof.
      - An iron chain hangs down the shaft, with a bucket on its end. It looks strong enough to climb.
      - *indoors
    commands:
      go climb the chain: {to: cliff}
  gatehouse:
    text:
      - - You stand in the ruined gatehouse of the castle. Its roof has fallen in, and what remains of the gate lies rusting among the nettles.
        - Two broken towers guard this gatehouse, although there is nothing left to defend. Heaps of fallen stone cover most of the floor.
      - The bridge starts behind you. A standing archway opens towards the inner wall, and a trail leads to the castle corner.
      - *weather
    commands:
      go bridge: {to: bridge 4}
      go standing archway: {to: inner wall}
      go castle corner: {to: corner}
  inner wall:
    text:
      - - You walk along the inner wall, which is still twice as tall as you are. Ivy has worked its way between the blocks and is slowly pulling them apart.
        - The inner wall gives some shelter here. A row of square holes shows where the beams of the stables once rested, long before the castle burned.
      - One way leads back to the ruined gatehouse, and the other opens into a wide courtyard.
      - *weather
    commands:
      go ruined gatehouse: {to: gatehouse}
      go courtyard: {to: courtyard}
  corner:
    text:
      - - In this corner of the ruins a black obelisk rises from the rubble, quite untouched by time. Its carvings seem to shift whenever you look away.
        - The outer walls meet here, around a tall obelisk of polished stone. No moss grows on it, and the ground at its foot is dry.
      - A pale ghost hovers nearby, and takes no notice of you. You can go to the gatehouse or to the courtyard.
      - *weather
    things: [obelisk, ghost]
    commands:
      go gatehouse: {to: gatehouse}
      go courtyard: {to: courtyard}
      get obelisk: {reply: It does not stir.}
  courtyard:
    text:
      - - Thorns and young birches have taken over the courtyard, and their roots have lifted the paving. A dry fountain stands in the centre.
        - This overgrown courtyard was once the heart of the castle. Now the weeds reach your waist, and hide the stones that you keep tripping over.
      - A temple stands on the far side. You can also go to the castle corner, or along the inner wall.
      - *weather
    commands:
      go castle corner: {to: corner}
      go along inner wall: {to: inner wall}
      go temple: {to: temple}
  temple:
    text:
      - - Two rows of pillars hold up what is left of the temple. The altar has split in half, and the statue above it has lost its head.
        - Coloured glass crunches under your feet in the ruined temple. Faded saints look down from the walls at benches that have rotted away.
      - Behind the altar, wide stairs lead down into the earth. The great doorway looks out on the courtyard.
      - *weather
    commands:
      go courtyard: {to: courtyard}
      go stairs down: {to: antechamber}
  antechamber:
    text:
      - - The stairs end in a round antechamber with five stone doors, each of which closes a tomb.
        - Five tombs open off this vaulted antechamber, and the stairs lead back up to the temple.
      - Their carvings show a blue bird, a woman on a horse, a crowned queen, a shield and a hero.
      - *tomb
      - *indoors
    commands:  # Only the obelisk makes a tomb the right one, and no verb can look at it.
      go up: {to: temple}
      go blue bird tomb: &trap {to: cell, reply: "The floor gives way, and you drop."}
      go tomb of woman on horse: *trap
      go tomb of the crowned queen: *trap
      go tomb of the shield: *trap
      go tomb of the hero: *trap
  ancient tomb:
    text:
      - This is the ancient tomb that so many have looked for. A stone sarcophagus lies on a low platform, with a sleeping knight carved on its lid. The antechamber is behind you.
      - *tomb
      - *indoors
    things: [stone sarcophagus]
    commands:
      go antechamber: {to: antechamber}
  cell:
    text:
      - - You are in a dark cell, so small that you can touch both sides at once. Its iron door has rusted into the frame, and will never open again.
        - There is no light at all in this cell. Your hands find damp straw, a broken bowl, and some bones that you would rather not think about.
      - One wall is covered in thick roots, and a faint draught blows between them from some hidden space.
      - *indoors
    things: [root covered wall]
    commands:
      move root covered wall: {reply: The roots spring back into place.}

# For the reworded test. No text above has any of the words on the right.
synonyms:
  cliff: bluff
  coast: coastline
  rock: granite
  rope: cord
  ropes: cords
  bridge: footbridge
  east: eastward
  west: westward
  castle: fortress
  ruined: wrecked
  road: lane
  steep: sheer
  island: isle
  grass: turf
  shore: beach
  posts: poles
  gnarled: knotted
  trees: oaks
  sign: placard
  sea: ocean
  plank: board
  planks: boards
  sways: wobbles
  trembles: shakes
  middle: midpoint
  towers: turrets
  fog: haze
  gate: entrance
  ledge: outcrop
  waves: surf
  hole: cavity
  seaweed: kelp
  passages: corridors
  tunnels: caves
  shaft: pit
  chain: cable
  bucket: pail
  gatehouse: guardhouse
  archway: arch
  courtyard: plaza
  temple: shrine
  tomb: crypt
  cell: dungeon
  inn: tavern
  storm: gale
  rain: drizzle
  wall: rampart
