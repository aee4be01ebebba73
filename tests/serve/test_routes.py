"""POST /events, and the process as a whole."""

import json
import resource
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import jsonschema
import pytest

from earlyrisk.events import Post, encode, encode_lines
from earlyrisk.homes.opening import open_home
from earlyrisk.settings import Place
from earlyrisk.web.bodies import MAX_BODY_BYTES, MAX_EVENTS
from scripts.deployment import wait_until
from scripts.servers import free_port
from scripts.serving import TOKEN, Serve
from tests.serve.rig import LAST_WEEK, command, on_disk, posts, story


@pytest.fixture(scope="module")
def serve(tmp_path_factory, toy_model_file):
    with Serve(tmp_path_factory.mktemp("routes"), model=toy_model_file) as server:
        yield server


@pytest.fixture(scope="module")
def home(serve):
    with open_home(Place(serve.data)) as opened:
        yield opened


def as_dicts(events):
    return json.loads(encode(events))


FORMS = {
    "lines": encode_lines,
    "array": encode,
    "indented array": lambda events: json.dumps(as_dicts(events), indent=2).encode(),
    "from Windows": lambda events: (
        b"\xef\xbb\xbf" + encode_lines(events).replace(b"\n", b"\r\n\r\n")
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_of_body_gives_the_alert(serve, home, form):
    assert serve.post(FORMS[form](posts(form, range(3)))) == (202, {"accepted": 3, "rejected": []})
    assert story(home, form) == ["raised"]


def test_one_event_may_span_lines(serve):
    body = json.dumps(as_dicts(posts("one", [0]))[0], indent=2)
    assert serve.post(body) == (202, {"accepted": 1, "rejected": []})


def test_a_bad_event_gets_its_line_and_costs_the_others_nothing(serve, home):
    good, future = map(encode, posts("mixed", range(3))), encode(posts("mixed", [99])[0])
    lines = [
        next(good),
        b'{"text": "private"}',
        b"",
        b"\xff private",
        next(good),
        future,
        next(good),
    ]
    lines += [
        b'{"type": "opt_out", "user_id": "out"}',
        b'{"type": "opt_in", "user_id": "out", "created_at": 1}',
    ]
    status, answer = serve.post(b"\n".join(lines))
    reasons = {each["line"]: each["reason"] for each in answer["rejected"]}
    assert (status, answer["accepted"], list(reasons)) == (202, 4, [2, 4, 6, 9])
    assert ("post_id" in reasons[2], "more than a day" in reasons[6]) == (True, True)
    assert "private" not in str(answer) + serve.log.read_text()
    assert story(home, "mixed") == ["raised"]


@pytest.mark.parametrize(
    "body",
    [b"", b" \n", b"[1, ", b"[" * 100_000, b"{}", b"[3]", b"null", b"a=b", "{}".encode("utf-16")],
    ids=range(9),
)
def test_a_body_without_a_valid_event_is_a_400(serve, body):
    assert serve.post(body)[0] == 400


@pytest.mark.parametrize(
    "given", [None, "", "Bearer", "Bearer wrong", "Bearer é", TOKEN, f"Basic {TOKEN}"]
)
def test_it_needs_the_token(serve, home, given):
    headers = {} if given is None else {"Authorization": given}
    assert serve.post(encode(posts("forged", [0])), headers=headers)[0] == 401
    assert home.events_of("forged") == []


def test_a_route_is_off_until_its_secret_is_set(serve):
    status, answer = serve.post(b"{}", "/hooks/mastodon", {"X-Hub-Signature": "sha256="})
    assert (status, "EARLYRISK_MASTODON_SECRET" in answer["error"]) == (404, True)


def test_too_much_is_refused_whole(serve, home):
    assert serve.post(encode_lines(posts("flood", [0])) * (MAX_EVENTS + 1))[0] == 413
    with closing(serve.connect()) as connection:  # the refusal comes before the body is sent
        connection.request("POST", "/events", headers={"Content-Length": MAX_BODY_BYTES + 1})
        assert connection.getresponse().status == 413
    assert home.events_of("flood") == []


def test_requests_at_once_each_get_their_own_answer(serve, home):
    def send(number):
        refused = {"type": "opt_in", "user_id": "refuser", "created_at": 1}
        events = as_dicts(posts(f"many{number}", range(3)))
        events.insert(number % 4, refused)
        return [each["line"] for each in serve.post(json.dumps(events))[1]["rejected"]]

    serve.post(b'{"type": "opt_out", "user_id": "refuser"}')
    with ThreadPoolExecutor(20) as pool:
        assert list(pool.map(send, range(100))) == [[number % 4 + 1] for number in range(100)]
    assert sum(member.open for member in home.members() if "many" in member.user_id) == 100


def test_the_description_fits_the_requests_and_answers(serve):
    description = json.loads(serve.get("/openapi.json")[1])
    operation = description["paths"]["/events"]["post"]

    def check(value, where):
        schema = where["content"]["application/json"]["schema"]
        jsonschema.validate(value, schema | {"components": description["components"]})

    check(events := as_dicts(posts("described", [0, 99])), operation["requestBody"])
    check(serve.post(json.dumps(events))[1], operation["responses"]["202"])
    with pytest.raises(jsonschema.ValidationError):
        check([{"text": "x"}], operation["requestBody"])


def test_it_has_the_worker_s_metrics_but_not_for_the_public(serve):
    before = serve.metric("alerts_total", status="raised")
    serve.send(posts("counted", range(3)))
    assert serve.metric("alerts_total", status="raised") == before + 1
    assert (serve.metric("ready"), serve.metric("model_info")) == (1, 1)
    assert serve.metric("requests_total", route="/events", status="202") > 0
    assert serve.get("/healthz") == (200, "ok\n")
    with closing(serve.connect()) as connection:
        connection.request("GET", "/metrics", headers={"X-Forwarded-For": "192.0.2.1"})
        assert connection.getresponse().status == 401


def test_an_erasure_is_off_the_disk_within_seconds(serve):
    serve.send(posts("leaver", range(4), "gloom, in-their-own-words"))
    assert on_disk(serve.data, "in-their-own-words")
    serve.post(b'{"type": "erase_user", "user_id": "leaver"}')
    wait_until(lambda: not on_disk(serve.data, "in-their-own-words"), 10)


def test_a_second_serve_is_refused(serve):
    assert "already running" in command(serve.environment, "serve", status=1).stderr


def test_a_full_disk_gives_503_and_loses_nothing_acknowledged(tmp_path, toy_model_file):
    """To a process, a limit on the size of its files is a full disk."""
    sent = [Post(i, "u", LAST_WEEK + i, "gloom " * 5000) for i in range(200)]
    with Serve(tmp_path, model=toy_model_file) as serve:
        no_limit = resource.RLIM_INFINITY
        resource.prlimit(serve.process.pid, resource.RLIMIT_FSIZE, (1 << 20, no_limit))
        statuses = [serve.post(encode(post))[0] for post in sent]
        assert (statuses[0], set(statuses), serve.get("/healthz")[0]) == (202, {202, 503}, 200)
        assert serve.get("/readyz")[0] == 503 or statuses[-1] == 202

        resource.prlimit(serve.process.pid, resource.RLIMIT_FSIZE, (no_limit, no_limit))
        serve.send(last := posts("u", [1]))
        assert serve.stop(signal.SIGTERM) == 0
    acknowledged = [post for post, status in zip(sent, statuses, strict=True) if status == 202]
    with open_home(Place(serve.data)) as home:
        assert home.timeline("u").posts == acknowledged + last


@pytest.mark.slow
def test_with_kafka_down_it_answers_503_and_still_stops_soon(tmp_path, toy_model_file):
    nowhere = {"kafka": f"127.0.0.1:{free_port()}", "redis": f"redis://127.0.0.1:{free_port()}"}
    serve = Serve(tmp_path, model=toy_model_file, **nowhere).launch()
    try:
        wait_until(lambda: serve.get("/healthz")[0] == 200)
        assert serve.post(encode(posts("u", [0])))[0] == serve.get("/readyz")[0] == 503
        serve.process.terminate()
        assert serve.process.wait(15) == 0
    finally:
        serve.stop()
