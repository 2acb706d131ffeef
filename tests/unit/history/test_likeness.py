import random

from yanshi_history.persona.likeness import Pair, likeness

WORDS = ["tea", "rain", "late", "work", "home", "nice", "cold", "bus", "film", "soon"]


def pairs(twin_of):
    chance = random.Random(0)

    def words():
        return " ".join(chance.sample(WORDS, 3))

    return [Pair([words()], twin_of(words())) for _ in range(60)]


def test_the_classifier_is_at_chance_for_one_writer_and_finds_a_tell_in_words_alone():
    assert 0.35 <= likeness(pairs(lambda words: [words]), ()).told_apart <= 0.65
    with_a_tell = pairs(lambda words: ["wow " + words.partition(" ")[2]])
    assert likeness(with_a_tell, ()).told_apart > 0.9


def test_rates_are_given_for_both_and_too_few_answers_get_no_classifier():
    found = likeness([Pair(["绝了"], ["哈哈，好😂", "你呢？[捂脸]"])], {"绝了"})

    assert found.told_apart is None
    assert {rate.name for rate in found.rates if rate.own} == {"one_bubble", "catchphrase"}
    of_twin = {rate.name for rate in found.rates if rate.twin}
    assert of_twin == {"question", "laughter", "emoji", "comma"}
