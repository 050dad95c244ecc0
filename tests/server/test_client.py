import httpx

from convline.deadline import Deadline
from convline.server.client import RemoteEngine


def test_a_token_from_a_secret_file_is_sent_without_its_line_break(monkeypatch):
    def serve(transport, request):
        assert request.headers["Authorization"] == "Bearer open-sesame"
        return httpx.Response(200, json={"plans": [["jazz"]]})

    monkeypatch.setattr(httpx.HTTPTransport, "handle_request", serve)
    monkeypatch.setenv("CONVLINE_TOKEN", "open-sesame\n")
    assert RemoteEngine("http://127.0.0.1").plans("hi", [], deadline=Deadline(600)) == [("jazz",)]
