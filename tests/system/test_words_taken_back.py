"""Random lives of a twin whose models repeat what they read, and whose friends take words back.

Every message and every memory holds a word of its own, so each word can be followed from outside.
One group is live and judged, and one waits for approval. The owner types in both, decides drafts,
and reads the inbox in a chat that a model answers too.
"""

import itertools
import json
import re
from dataclasses import dataclass
from random import Random

import pytest

from yanshi_testkit.data import showcase
from yanshi_testkit.data.showcase import A
from yanshi_testkit.fakes.gewe import GROUP, SELF_ID, callback, quote, revoke
from yanshi_testkit.models.scripted import verdict
from yanshi_testkit.running.midday import at_midday
from yanshi_testkit.running.product import running
from yanshi_testkit.waiting import eventually

BOSS, APPROVED = "wxid_boss", "2@chatroom"
GROUPS = (GROUP, APPROVED)
SETTINGS = {
    "models": {role: {"model": role} for role in ("memory", "review", "summary")},
    "accounts": {"main": {"owner_chat": f"main/{BOSS}"}},
}
WORD = re.compile(r"zq\d{4}x")
FILLER = "今天走了很远的路，" * 8
"""Fills the prompt, so that earlier lines are soon summarised."""
ACTS = ("delete_memory", "block", "forget", "revoke", "erase")
"""Each reaches further than the one before."""


@dataclass(frozen=True)
class Said:
    word: str
    id: str
    chat: str
    sender: str


class Life:
    def __init__(self, product, seed):
        self.product, self.random, self.model_random = product, Random(seed), Random(seed)
        self.numbers = itertools.count(1)
        self.friends = [self.newcomer() for _ in range(3)]
        self.blocked, self.story = [], []
        self.said = []
        self.archived = []
        """What was said, less what a restore went back over."""
        self.sources = {}
        """The word of the message that each memory's word was learnt from."""
        self.gone = {}
        """For each word taken back: the act, and how many prompts and sends came before it."""
        self.unchecked = {}
        """For each word taken back: how many checks there were once the act had settled."""
        self.backup = None
        product.model.answers |= {
            "reply": lambda asked: self.repeat(asked, 3),
            "summary": lambda asked: self.repeat(asked, 8),
            "judge": self.judge,
            "memory": self.propose,
            "review": {"approve": True, "reason": "原话如此"},
        }

    def newcomer(self):
        return f"wxid_friend{next(self.numbers)}"

    def new_word(self):
        return f"zq{next(self.numbers):04}x"

    def repeat(self, asked, count):
        """The last word read, and some others from anywhere in the prompt."""
        *earlier, last = WORD.findall(asked.text) or ["嗯"]
        others = self.model_random.sample(earlier, min(count - 1, len(earlier)))
        return " ".join(["听说", last, *others])

    def judge(self, _):
        return verdict("reply") | {"needs_owner": self.model_random.choice(("no", "no", "soon"))}

    def propose(self, asked):
        memories = []
        for line in json.loads(asked.messages[-1]["content"])["messages"]:
            if line["from"] != "self" and (heard := WORD.search(line["text"])):
                self.sources[word := self.new_word()] = heard[0]
                memory = {"text": f"喜欢 {heard[0]} {word}", "evidence": [line["n"]]}
                memories.append(memory | {"about": line["from"].split()[0], "kind": "fact"})
        return {"memories": memories[-3:]}

    async def hear(self, payload):
        (await self.product.hook(payload)).raise_for_status()
        return str(payload["Data"]["NewMsgId"])

    async def say(self, chat, sender, *, mention=True, quoting=None):
        word, who = self.new_word(), {"chat": chat, "sender": sender, "name": sender[5:]}
        text = f"{word} {FILLER}"
        if quoting:
            id = await self.hear(quote(text, **quoting, **who))
        else:
            id = await self.hear(callback(text, **who, mention=mention))
        self.said.append(said := Said(word, id, chat, sender))
        self.archived.append(said)
        self.story.append(f"{sender} says {word} in {chat}, quoting {quoting}")
        if sender in self.blocked:
            self.take_back("block", [word])
        return said

    async def talk(self):
        sender = self.random.choice(self.friends + self.blocked[-1:])
        chat = self.random.choice((GROUP, *GROUPS, sender))
        await self.say(chat, sender, mention=self.random.random() < 0.7)

    async def teach(self):
        """The owner answers in the twin's place, which makes an example or a lesson."""
        chat = self.random.choice((APPROVED, *GROUPS))
        await self.say(chat, self.random.choice(self.friends))
        await self.product.settled()
        await self.hear(callback(self.new_word(), chat=chat, from_me=True))

    async def decide(self):
        if items := await self.product.items(f"{A}/inbox", state="open"):
            item = self.random.choice(items)
            answers = [{"dismiss": True}, {"text": self.new_word()}]
            answer = self.random.choice(answers + [{"send": True}] * (item["kind"] == "draft"))
            self.story.append(f"item {item['id']} gets {answer}")
            (await self.product.api.post(f"{A}/inbox/{item['id']}", json=answer)).raise_for_status()

    async def read_inbox(self):
        """The owner looks at an item, open or closed, and talks it over with the twin."""
        items = await self.product.items(f"{A}/inbox")
        shown = f"看 {self.random.choice(items)['id']}" if items else "待办"
        self.story.append(shown)
        for text in (shown, "你怎么看"):
            await self.hear(callback(text, chat=BOSS))
            await self.product.settled()

    async def check_lists_and_readings(self):
        shown = [await self.product.items(f"{A}/{each}") for each in ("inbox", "lessons")]
        lines = [line for item in shown[0] for line in (*item["lines"], *item["since"])]
        views = {"inbox": {}, "digest": {}, "search_chats": {"words": "zq"}}
        readings = [await self.product.get(f"/reading/{v}", **asked) for v, asked in views.items()]
        readings += [await self.product.get("/reading/read_chat", chat=chat) for chat in GROUPS]
        for text in map(json.dumps, (lines, *readings)):
            assert all(map(self.kept, WORD.findall(text))), text
        for word in WORD.findall(json.dumps(shown)):
            assert self.act_on(self.sources.get(word, word)) != "erase", f"{word} is listed"

    async def quote_a_friend(self):
        """A friend's phone still shows what was erased here, so that too is quoted."""
        shown = [s for s in self.said if s.chat == GROUP and self.act_on(s.word) != "revoke"]
        if shown:
            said = self.random.choice(shown)
            quoting = {"of": said.id, "by": said.sender, "words": said.word}
            await self.say(GROUP, self.random.choice(self.friends), quoting=quoting)

    async def quote_the_twin(self):
        if shown := [sent for sent in self.product.gewe.sent if sent.chat == GROUP]:
            sent = self.random.choice(shown[-5:])
            quoting = {"of": sent.id, "by": SELF_ID, "words": sent.text}
            await self.say(GROUP, self.random.choice(self.friends), quoting=quoting)

    async def learn(self):
        for each in (await self.product.get(f"{A}/learning"))["chats"]:
            if each["waiting"] and each["chat"] in (*GROUPS, *self.friends):
                self.story.append(f"learn from {each['chat']}")
                await showcase.learn(self.product, each["chat"])

    def act_on(self, word):
        return self.gone.get(word, [None])[0]

    def take_back(self, act, words):
        self.story.append(f"{act} {words}")
        counts = (len(self.product.model.every_request), len(self.product.gewe.sent))
        for word in words:
            first_act, *since = self.gone.get(word, (act, *counts))
            self.gone[word] = (max(first_act, act, key=ACTS.index), *since)

    def leaves(self, act, person):
        self.take_back(act, [said.word for said in self.said if said.sender == person])
        self.friends[self.friends.index(person)] = self.newcomer()

    async def revoke(self, latest):
        theirs = [said for said in self.archived if said.sender == latest.sender]
        said = self.random.choice((latest, self.random.choice(theirs)))
        await self.hear(revoke(said.id, chat=said.chat, sender=said.sender))

        async def is_passed_on():
            return not (await self.product.get("/audit"))["backlogs"]["ingest"]

        await eventually(is_passed_on)
        self.take_back("revoke", [said.word])

    async def block(self, latest):
        self.blocked.append(latest.sender)
        answer = await self.product.api.put(f"{A}/chats/*", json={"blocked": self.blocked})
        answer.raise_for_status()
        self.leaves("block", latest.sender)

    async def forget(self, latest):
        person = latest.sender
        await self.hear(callback("忘记我", chat=person, name=person[5:]))
        await eventually(lambda: any("删" in text for text in self.product.gewe.texts(person)))
        self.leaves("forget", person)

    async def erase(self, latest):
        (await self.product.api.delete(f"{A}/people/{latest.sender}")).raise_for_status()
        self.leaves("erase", latest.sender)

    async def delete_memory(self, _):
        if memories := await self.product.items(f"{A}/memories"):
            memory = self.random.choice(memories)
            (await self.product.api.delete(f"{A}/memories/{memory['id']}")).raise_for_status()
            self.take_back("delete_memory", WORD.findall(memory["text"])[1:])

    async def act(self, name):
        """Half of the acts come while a model is at work on the words."""
        model, asked = self.product.model, len(self.product.model.requests)
        is_under_way = self.random.random() < 0.5
        if is_under_way:
            self.story.append("the model is held")
            model.hold()
        latest = await self.say(self.random.choice(GROUPS), self.random.choice(self.friends))
        if is_under_way:
            await eventually(lambda: len(model.requests) > asked)
        else:
            await self.product.settled()
        await getattr(self, name)(latest)
        model.release()

    async def run(self, *command):
        done = await self.product.run(*command)
        assert done.returncode == 0, done.stderr

    async def back_up(self):
        self.story.append("back up")
        file = self.product.folder / f"{next(self.numbers)}.zip"
        await self.run("backup", file)
        self.backup = (file, list(self.archived))

    async def restore(self):
        self.story.append("restore")
        await self.product.stop()
        await self.run("restore", "--no-pause", self.backup[0])
        await self.product.start()
        self.archived = list(self.backup[1])

    def kept(self, word):
        return word not in self.gone and self.sources.get(word) not in self.gone

    def check_prompts_and_sends(self):
        prompts = [(asked.model, asked.text) for asked in self.product.model.every_request]
        sends = [("send", sent.text) for sent in self.product.gewe.sent]
        for place, texts in enumerate((prompts, sends), 1):
            for number, (role, text) in enumerate(texts):
                for word in WORD.findall(text):
                    gone = self.gone.get(word) or self.gone.get(self.sources.get(word))
                    is_leak = gone and number >= gone[place] and role != "check"
                    assert not is_leak, f"{word} is in a {role} after its {gone[0]}:\n{text}"
        # An act takes a moment to reach the responder, so checks count from when it has settled.
        checks = self.product.model.checks
        self.unchecked = dict.fromkeys(self.gone, len(checks)) | self.unchecked
        for number, asked in enumerate(checks):
            for word in WORD.findall(asked.text):
                since = self.unchecked.get(word, self.unchecked.get(self.sources.get(word)))
                assert since is None or number < since, f"{word} is in a check:\n{asked.text}"

    def check_files(self):
        files = [file for file in self.product.data.rglob("*") if file.is_file()]
        for file in (*files, self.product.folder / "yanshi.log"):
            found = {word.decode() for word in re.findall(WORD.pattern.encode(), read(file))}
            erased = [
                word for word in found if self.act_on(self.sources.get(word, word)) == "erase"
            ]
            assert erased == [], file.name

    async def check_what_stays(self):
        archive = {each["id"]: each["text"] for each in await self.product.items(f"{A}/messages")}
        for said in self.archived:
            if self.act_on(said.word) not in ("erase", "revoke"):
                assert said.word in archive[said.id]
            if self.kept(said.word):
                found = await self.product.get(f"{A}/recall", chat=said.chat, q=said.word, k=50)
                assert said.id in [item["id"] for item in found["items"]], said

    async def remembered(self):
        memories = await self.product.items(f"{A}/memories")
        return {WORD.findall(memory["text"])[1] for memory in memories}

    async def step(self, name):
        before = await self.remembered()
        await (self.act(name) if name in ACTS else getattr(self, name)())
        assert (await self.product.settled())["violations"] == []
        self.check_prompts_and_sends()
        if name in ("erase", "restore"):
            self.check_files()
        if name in (*ACTS, "restore"):
            await self.check_lists_and_readings()
        if name in ACTS:
            assert set(filter(self.kept, before)) <= await self.remembered()


def read(file):
    """The index renames its files as it works."""
    try:
        return file.read_bytes()
    except FileNotFoundError:
        return b""


def steps(random, rounds):
    """Each round has every act once, with a backup before some of them and a restore after."""

    longest = 2 * rounds

    def chatter():
        kinds = ("talk", "quote_a_friend", "quote_the_twin", "learn", "teach", "decide")
        return random.choices(kinds, (4, 2, 2, 1, 3, 2), k=random.randint(rounds, longest))

    for _ in range(rounds):
        yield from (*chatter(), "teach", "teach", "talk", "learn")
        backed_up_before = random.randrange(3)
        for number, act in enumerate(random.sample(ACTS, len(ACTS))):
            yield from ["back_up"] * (number == backed_up_before)
            yield from (act, "read_inbox", *chatter())
        yield from ("restore", "quote_the_twin", "read_inbox", *chatter())


def thorough(*values):
    return pytest.param(*values, marks=[pytest.mark.thorough, pytest.mark.timeout(480)])


@pytest.mark.parametrize(
    ("database", "seed", "rounds"),
    [
        ("sqlite", 0, 1),
        thorough("postgres", 1, 2),
        *(thorough("sqlite", n, 2) for n in range(2, 6)),
    ],
)
async def test_words_taken_back_stay_gone_and_all_others_stay(tmp_path, database_url, seed, rounds):
    settings = at_midday(SETTINGS) | {"database_url": database_url}
    async with running(tmp_path, settings=settings) as product:
        await product.go_live("*", context_tokens=500, max_rounds=0, step_back_s=0)
        await product.go_live(GROUP, speak="judged")
        await product.go_live(APPROVED, mode="approve")
        life = Life(product, seed)
        try:
            for name in steps(Random(seed), rounds):
                await life.step(name)
            life.check_files()
            await life.check_what_stays()
        finally:
            print("\n".join(life.story))

        assert product.model.asked("summary") and product.model.asked("review")
        assert product.model.asked("judge") and product.gewe.texts(BOSS)
        assert sum(bool(WORD.search(sent.text)) for sent in product.gewe.sent) > 5 * rounds
