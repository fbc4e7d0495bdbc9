"""The limits page and the work-up on the result page, in Chromium."""

import re

from playwright.sync_api import expect

from tests.labs.vignettes import count, woman
from tests.support.browser import check, press, signed_in

EVERY_TEST = {
    **{"ferritin": 60, "iron": 45, "tibc": 380, "b12": 210, "folate": 2.2, "crp": 40},
    **{"creatinine": 2.6, "reticulocytes": 9, "hba2": 5.1, "bilirubin": 2.8, "ldh": 610},
    **{"haptoglobin": "<0.1", "wbc": 2.4, "neutrophils": 0.9, "platelets": 40},
}


def test_an_admin_changes_a_limit_and_brings_the_old_set_back(app, open_page):
    page = signed_in(open_page(), app.keys["admin"])
    panel = woman(40) | count(12.5, 4.3, 88, platelets=140)
    before = app.client.post("/v1/predict/anemia-type", json=panel).json()
    press(page, "Limits")
    check(page)
    page.get_by_label("Hemoglobin: critical low", exact=True).fill("65")
    page.get_by_role("textbox", name="Altitude").fill("1600")
    page.get_by_label("Platelets: reference low").fill("150")
    press(page, "Save as a new version")
    expect(page.get_by_role("alert")).to_contain_text("critical low must be from 1 to 26 g/dL")
    page.get_by_label("Hemoglobin: critical low", exact=True).fill("6,5")
    page.get_by_label("Why, and who approved it").fill("<b>Committee</b>")
    press(page, "Save as a new version")
    expect(page.get_by_text("Version 1 is in force.")).to_be_visible()
    expect(page.get_by_text("<b>Committee</b>")).to_be_visible()
    check(page)
    saved = {"altitude": 1600, "critical.hemoglobin.low": 6.5, "reference.platelets.low": 150}
    assert app.admin.get("/v1/limits").json()["values"] == saved

    after = app.client.post("/v1/predict/anemia-type", json=panel).json()
    for answer, shown in ((before, "130"), (after, "150")):
        page.goto(f"/assessments/{answer['id']}")
        expect(page.locator(".values tr", has_text="Platelets")).to_contain_text(shown)
    page.goto("/limits?version=0")
    press(page, "Save as a new version")
    assert app.admin.get("/v1/limits").json().items() >= {"version": 2, "values": {}}.items()


def test_the_fullest_work_up_is_readable_and_prints_on_one_page(app, open_page):
    page = signed_in(open_page(), app.keys["clinician"])
    panel = woman(70) | count(6.6, 4.9, 58, 24, **EVERY_TEST)
    answer = app.client.post("/v1/predict/anemia-type", json=panel).json()
    page.goto(f"/assessments/{answer['id']}")
    expect(page.locator(".workup tr").first).to_contain_text("Iron deficiency")
    expect(page.locator(".workup li")).to_have_text(answer["next_tests"])
    check(page)
    assert len(re.findall(rb"/Type /Page\b", page.pdf(format="Letter"))) == 1
