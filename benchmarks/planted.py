"""Questions about made-up facts, each planted among sentences about other people."""

import numpy as np

NAMES = ["Anna", "Boris", "Clara", "David", "Elena", "Frank", "Grace", "Henry", "Irene", "Jack"]
# A sentence, the question that it answers, and some answers.
FACTS = [
    ("{} lives in {}.", "Where does {} live?", ["Oslo", "Lima", "Cairo"]),
    ("{} drives a {} car.", "What colour is the car that {} drives?", ["green", "pink", "white"]),
    ("{} plays the {}.", "Which instrument does {} play?", ["flute", "harp", "cello"]),
    ("{} was born in {}.", "In which year was {} born?", ["1961", "1974", "1988"]),
    ("{} works as a {}.", "What does {} work as?", ["baker", "pilot", "nurse"]),
    ("{} has a pet {}.", "What pet does {} have?", ["rabbit", "parrot", "turtle"]),
    ("{} speaks {}.", "Which language does {} speak?", ["Greek", "Polish", "Hindi"]),
    ("{} likes to eat {}.", "What does {} like to eat?", ["rice", "soup", "cheese"]),
]


def questions(count: int, *, twice: bool = False) -> list[dict]:
    """Each has eight sentences, and `planted` are the places of those that answer it."""
    generator, rows = np.random.default_rng(0), []
    for _ in range(count):
        facts = [FACTS[k] for k in generator.permutation(len(FACTS))]
        names = generator.permutation(NAMES)
        values = [str(generator.choice(answers)) for *_, answers in facts]
        sentences = [
            fact[0].format(*said) for fact, *said in zip(facts, names, values, strict=False)
        ]
        planted = generator.permutation(len(facts))[: 1 + twice].tolist()
        first = planted[0]
        sentences[planted[-1]] = sentences[first]
        asked = {"context": " ".join(sentences), "question": facts[first][1].format(names[first])}
        rows.append(asked | {"planted": planted, "truth": values[first]})
    return rows
