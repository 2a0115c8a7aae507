"""The Gymnasium ids, which importing sgnutils registers."""

import itertools

import gymnasium


def register_environments() -> None:
    def register(name: str, task: str, kind: str, **arguments: str) -> None:
        start = f"sgnrelated.{task}.envs:{kind}"
        gymnasium.register(
            name, f"{start}Env", vector_entry_point=f"{start}VectorEnv", kwargs=arguments
        )

    for difficulty in ("easy", "medium", "hard"):
        register(f"Doom-{difficulty.title()}-v0", "doom", "Doom", difficulty=difficulty)
    for look, start in itertools.product(("Tower", "Scatter"), ("Scratch", "FlipIt")):
        name = f"LilGym-{look}{start}-v0"
        register(name, "lilgym", "LilGym", look=look.lower(), start=start.lower())
    for world in ("home", "fantasy"):
        register(f"MUD-{world.title()}-v0", "text_game", "TextGame", world=world)
    gymnasium.register("House-v0", "sgnrelated.house.envs:HouseEnv")
