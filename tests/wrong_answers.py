"""A typical mistake for each of the notebooks' exercises. Their checks must catch it."""

import math


def can_say(text):
    return text.startswith("go to the")


def meaningful(room, sentences):
    return list(sentences)


def highest_line(top):
    return top.argmax(axis=1)


def polygon_area(sides, radius):
    return sides * radius**2 / 2 * math.sin(math.pi / sides)


def closest(objects, start, shape):
    return min(range(len(objects)), key=lambda i: abs(objects[i]["z"] - start["z"]))


def walk_straight(episode):
    return "success", 10.0


def film(maps, scale, shift):
    return maps * (1 + scale) + shift


def attend(columns, scores):
    return scores @ columns


def gae_across_episodes(td_errors, done, gamma, lam):
    later = 0.0
    return [later := error + gamma * lam * later for error in reversed(td_errors)][::-1]


def dead_reckoning(actions):
    return 0.5 * actions.count(2), 0.5 * (actions.count(0) - actions.count(1))


def half_width(rate, episodes):
    return (rate * (1 - rate) / episodes) ** 0.5


def path_weighted(success, steps, expert_steps):
    return success * expert_steps / steps


def paired_gap(plain, superlative):
    spread = math.sqrt((plain.var(ddof=1) + superlative.var(ddof=1)) / len(plain))
    return 100 * (plain - superlative).mean(), 196 * spread


def twin_score(chances):
    return sum(chances) / len(chances)


def progress_only(step):
    return step.progress - 0.01 + 10 * step.success


def chance_of_separation(seeds):
    return 1 / math.comb(2 * seeds, seeds)


def cosine(first, second):
    return first @ second


def same_bag(first, second):
    return set(first.split()) == set(second.split())


def lead_for(success, noise):
    return noise * success


def image_height(height, distance, focal):
    return focal * distance / height


def from_the_start(position, heading, seen):
    return (position + seen).real, (position + seen).imag


def merged(distances, errors):
    return sum(d / e for d, e in zip(distances, errors, strict=True)) / sum(1 / e for e in errors)


def ppo_loss(ratio, advantage, value, returns, entropy):
    return (-ratio * advantage + 0.5 * (value - returns) ** 2 - 0.01 * entropy).mean()


def update(network, optimizer, batches, loss_of):
    losses = []
    for batch in batches:
        (loss := loss_of(network, batch)).backward()
        optimizer.step()
        losses.append(loss.item())
    return losses


def location_loss(attention, mask, won):
    return -(attention * mask).sum(dim=1).log().mean()
