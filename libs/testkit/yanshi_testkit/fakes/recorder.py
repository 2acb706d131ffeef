"""A server that stands for a speech model or an alert service: it keeps what it is sent."""

from yanshi_testkit.fakes.server import Answer, Request, Response, Server


class Recorder(Server):
    def __init__(self, answer: Answer | None = None) -> None:
        super().__init__()
        self.answer = answer or Response()
        self.requests: list[Request] = []

    def handle(self, request: Request) -> Answer:
        self.requests.append(request)
        return self.answer
