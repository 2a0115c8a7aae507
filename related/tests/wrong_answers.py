"""A typical mistake for each of the notebooks' exercises. Their checks must catch it."""

import math


def episode_return(edits, right):
    return -0.1 * edits + right


def renamed(words):
    colors = sorted({"yellow", "black", "blue"} & set(words))
    return ["ABC"[colors.index(word)] if word in colors else word for word in words]


def cliff_value(commands, gamma):
    return 5 * gamma ** (commands - 1) - 0.01 * (commands - 1)


def bag_of_pairs(words):
    return dict.fromkeys(zip(words, words[1:], strict=False), 1)


def after_step(x, z, heading, length):
    angle = math.radians(heading)
    return x + length * math.cos(angle), z + length * math.sin(angle)


def f1_after_extras(needed, extra):
    return needed / (needed + extra)


def flawless(accuracy, steps):
    return accuracy * accuracy


def condition_success(met, asked):
    return sum(m / a for m, a in zip(met, asked, strict=True)) / len(met)


def distance_run(tics):
    return 0.78125 * tics


def colour_only(rivals):
    return sum(1 / max(count, 1) for count in rivals) / len(rivals)
