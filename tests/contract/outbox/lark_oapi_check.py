"""Run by lark-oapi's own Python: reads our frames, and then uses the fake as our driver did."""

import json
import os
import sys
import threading

import lark_oapi as lark
from lark_oapi.api.im import v1
from lark_oapi.event.callback.model.p2_card_action_trigger import P2CardActionTriggerResponse
from lark_oapi.ws.pb.pbbp2_pb2 import Frame

given = json.load(sys.stdin)
credentials = (given["app_id"], given["app_secret"])

for data in map(bytes.fromhex, given["frames"]):
    assert Frame.FromString(data).SerializeToString() == data

client = lark.Client.builder().app_id(credentials[0]).app_secret(credentials[1])
messages = client.domain(given["base_url"]).build().im.v1.message
body = v1.CreateMessageRequestBody.builder().receive_id(given["chat"]).uuid(given["uuid"])
body = body.msg_type("text").content(json.dumps({"text": "好呀"}, ensure_ascii=False)).build()
request = v1.CreateMessageRequest.builder().receive_id_type("open_id").request_body(body).build()
assert messages.create(request).data.message_id


def on_message(heard):
    assert json.loads(heard.event.message.content)["text"] and heard.event.sender.sender_id.open_id


def on_recall(heard):
    assert heard.event.message_id and heard.event.chat_id


def on_press(heard):
    assert heard.event.operator.open_id and heard.event.context.open_message_id
    assert heard.event.action.value["command"]
    return P2CardActionTriggerResponse(given["answer_to_press"])


handler = (
    lark.EventDispatcherHandler.builder("", "")
    .register_p2_im_message_receive_v1(on_message)
    .register_p2_im_message_recalled_v1(on_recall)
    .register_p2_card_action_trigger(on_press)
    .build()
)
# The client cannot be stopped, so the test ends this process. This is for a test that died.
threading.Timer(120, os._exit, [1]).start()
lark.ws.Client(*credentials, event_handler=handler, domain=given["base_url"]).start()
