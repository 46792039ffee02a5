from playwright.sync_api import expect

from camtrail_central import enrolment
from support.command import camtrail
from support.pressing import HOSTILE, enter, press, submit


def test_new_account_signs_in_by_its_link_and_the_audit_log_tells_of_it(console, central):
    page = console("admin")
    press(page, "Add an account")
    enter(page, "Name", "guard-1")
    press(page, "All cameras")
    page.get_by_label("generated-2").check()
    page.keyboard.press("Escape")
    submit(page, "Add and get a sign-in link")
    guard = central.stranger()
    guard.get(page.get_by_label("Link", exact=True).input_value())
    assert guard.get("/api/cameras").json() == ["generated-2"]
    guard.post("/api/search/phrase", json={"text": "person"}, params={"audit_reason": HOSTILE})
    press(page, "Close")

    page.get_by_role("row", name="guard-1").get_by_role("button", name="Edit").click()
    page.get_by_label("Disabled").check()
    submit(page, "Save")
    assert guard.get("/api/session").status_code == 401
    expect(page.get_by_role("row", name="guard-1")).to_contain_text("generated-2Disabled")

    page.get_by_role("link", name="guard-1").click()
    read = page.get_by_role("cell", name="read", exact=True)
    expect(page.locator("tbody")).to_contain_text("search.phrase")
    expect(read).to_have_count(0)
    page.get_by_role("combobox", name="What").select_option("search")
    expect(page.locator("tbody tr td:last-child")).to_have_text([HOSTILE])
    with page.expect_download() as download:
        press(page, "CSV")
    assert len(download.value.path().read_text().splitlines()) == 2
    press(page, "Verify")
    submit(page, "Verify")
    expect(page.get_by_text("The chain is whole")).to_be_visible()


def test_token_works_until_it_is_revoked(console, central):
    page, program = console("admin/tokens"), central.stranger()
    press(page, "New token")
    enter(page, "What it is for", HOSTILE)
    submit(page, "Make token")
    secret = page.get_by_label("Token", exact=True).input_value()
    program.headers["Authorization"] = f"Bearer {secret}"
    assert program.get("/api/session").json()["role"] == "viewer"
    press(page, "Close")
    expect(page.get_by_role("cell", name=HOSTILE)).to_be_visible()
    press(page, "Revoke")
    submit(page, "Revoke")
    assert program.get("/api/session").status_code == 401


def test_erasure_takes_only_the_ticked_sightings_and_reports_their_video(console):
    page = console("admin/erasure")
    person = max(page.api.get("/api/people").json(), key=lambda each: each["count"])
    spared, *erased = (each["track"] for each in person["sightings"])
    enter(page, "Person number", str(person["person"]))
    press(page, "Preview")
    page.locator(f"input[type=checkbox][value='{spared}']").uncheck()
    press(page, "Erase…")
    enter(page, "Type ERASE", "ERASE")
    submit(page, "Erase")
    expect(page.get_by_text("erased at central")).to_be_visible()
    expect(page.get_by_text("Video that still shows them")).to_be_visible()
    left = [
        page.api.get(f"/api/tracks/{track}/thumbnail").status_code for track in (spared, *erased)
    ]
    assert left[:2] == [200, 404]


def test_retention_policies_and_boxes_are_changed_from_their_tabs(console):
    page = console("admin/retention")
    enter(page, "Days to keep looks", "7")
    press(page, "Save")
    submit(page, "Save and delete")
    assert page.api.get("/api/retention").json()["embedding_days"] == 7

    page.get_by_role("link", name="Policies").click()
    page.get_by_role("switch", name="Require a second person").click()
    expect(page.get_by_text("confirm a match: on.")).to_be_visible()
    assert page.api.get("/api/session").json()["policies"]["second_person"]

    page.get_by_role("link", name="Boxes").click()
    press(page, "Invite a box")
    enter(page, "Its name", HOSTILE)
    enter(page, "Its cameras", "gate\n yard \n")
    submit(page, "Invite")
    press(page, "Close")
    expect(page.get_by_role("row", name=HOSTILE)).to_contain_text("Expected")
    press(page, "Withdraw")
    submit(page, "Withdraw")
    expect(page.get_by_role("row", name=HOSTILE)).to_have_count(0)

    page.get_by_role("link", name="Outlets").click()
    expect(page.get_by_text("No outlets")).to_be_visible()


def test_rollout_is_halted_resumed_and_rolled_back(console, central, tmp_path):
    with central.catalogue() as catalogue:
        enrolment.enrol(catalogue, b"k" * 32, ["roof"])
    (file := tmp_path / "slower.toml").write_text("[analysis]\nrate_hz = 3")
    camtrail("fleet", "push", "settings", file, "--site", central.site)
    page = console("admin/rollouts")
    row = page.get_by_role("row", name="rate_hz = 3")
    for action, state in (("Halt", "Halted"), ("Resume", "Stage 1 of 3")):
        press(page, action)
        expect(row).to_contain_text(state)
    row.get_by_role("button", name="Boxes").click()
    expect(page.locator("dialog tbody tr")).to_have_text([(b"k" * 6).hex() + "away"])
    press(page, "Close")
    press(page, "Roll back")
    submit(page, "Roll back")
    expect(row).to_contain_text("Rolled back")
