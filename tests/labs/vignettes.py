"""Synthetic textbook patients. Their findings are model-labelled, and no clinician saw them."""

from typing import NamedTuple


class Vignette(NamedTuple):
    panel: dict
    result: str
    statuses: str  # such as "iron+ b12? beta-": supported, indeterminate, unlikely; "." untested
    asks: str = ""  # in this order among the next tests, separated by semicolons
    never: str = ""
    warns: str = ""


def man(age):
    return {"sex": "male", "age": age}


def woman(age, trimester=0):
    return {"sex": "female", "age": age, "pregnancy_trimester": trimester}


def count(hemoglobin, rbc, mcv, rdw=14, **tests):
    return {"hemoglobin": hemoglobin, "rbc": rbc, "mcv": mcv, "rdw": rdw, **tests}


def small(**tests):
    return count(9.4, 4.1, 73, 18, **tests)


def trait(**tests):
    return count(11.2, 5.6, 64, 15, **tests)


def plain(**tests):
    return count(10.1, 3.4, 90, **tests)


def large(**tests):
    return count(8.9, 2.4, 112, 18, **tests)


def si(value, unit):
    return {"value": value, "unit": unit}


IRON, B12, FOLATE = "iron_deficiency", "b12_deficiency", "folate_deficiency"
THAL, OTHER, OPEN = "thalassemia", "other", "undetermined"
GUT, CARRIER, TSAT = "gastrointestinal", "carrier_screening", "transferrin_saturation"
V = Vignette

# fmt: off
VIGNETTES = {
    "heavy periods": V(woman(29) | small(ferritin=6), IRON, "iron+", "Celiac", f"{GUT};HPLC"),
    "cecal cancer": V(man(71) | small(ferritin=11), IRON, "iron+", "colonoscopy"),
    "after the menopause": V(woman(63) | small(ferritin=19), IRON, "iron+", "colonoscopy"),
    "young man, ferritin 38": V(man(24) | small(ferritin=38), IRON, "iron+", GUT),
    "woman of unknown age": V({"sex": "female"} | small(ferritin=7), IRON, "iron+", "menopause"),
    "ferritin under the assay": V(woman(35) | small(ferritin="<5"), IRON, "iron+"),
    "ferritin only under 100": V(woman(35) | small(ferritin="<100"), OPEN, "iron?"),
    "ferritin in the grey zone": V(woman(41) | small(ferritin=55), OPEN, "iron?", "saturation;CRP"),
    "grey zone, low saturation": V(man(58) | small(ferritin=62, iron=si(28, "ug/dL"), tibc=410),
                                   IRON, "iron+"),
    "iron in SI units": V(woman(33) | small(ferritin=60, iron=si(4, "umol/L"),
                                            tibc=si(72, "umol/L")), IRON, "iron+"),
    "ferritin and saturation disagree": V(woman(40) | plain(ferritin=40, **{TSAT: 31}), OPEN,
                                          "iron?"),
    "low saturation, no CRP": V(man(61) | plain(ferritin=120, **{TSAT: 12}), OPEN, "iron?", "CRP"),
    "saturation alone": V(woman(40) | small(**{TSAT: 9}), OPEN, "iron?", "Ferritin"),
    "Crohn's disease": V(woman(27) | small(ferritin=58, crp=44), IRON, "iron+ inflammation?"),
    "arthritis and a bleeding ulcer": V(woman(66) | small(ferritin=88, crp=30, **{TSAT: 11}), IRON,
                                        "iron+ inflammation?", GUT),
    "inflamed, ferritin 85": V(man(50) | plain(ferritin=85, crp=25), OPEN, "iron? inflammation?",
                               "saturation"),
    "empty stores, no anemia": V(woman(22) | count(12.8, 4.5, 86, ferritin=7), "none", "iron+",
                                 warns="cause_without_anemia"),
    "low stores, no anemia": V(woman(22) | count(13.1, 4.5, 88, ferritin=22), "none", "iron?"),
    "a normal screen": V(man(40) | count(15, 5, 90, ferritin=120, b12=520, folate=9), "none",
                         "iron- b12- folate-"),
    "rheumatoid arthritis": V(woman(58) | plain(ferritin=320, crp=48, **{TSAT: 13}), OTHER,
                              "iron- inflammation+", never=GUT),
    "osteomyelitis": V(man(45) | count(10.4, 4.1, 78, ferritin=540, crp=110), OTHER,
                       "iron- inflammation+"),
    "a trivial CRP": V(man(45) | plain(ferritin=200, crp=6), OPEN, "iron- inflammation?"),
    "CRP under the assay": V(man(45) | plain(ferritin=200, crp="<5"), OPEN, "iron- inflammation-",
                             "Reticulocytes;Creatinine"),
    "stage 4 kidney disease": V(man(68) | plain(creatinine=3.4, ferritin=260, **{TSAT: 28}), OTHER,
                                "iron- kidney+", "Earlier kidney"),
    "kidney disease, iron untested": V(woman(72) | plain(creatinine=si(260, "umol/L")), OTHER,
                                       "kidney+ iron.", "Ferritin;saturation"),
    "kidney disease, short of iron": V(man(60) | plain(creatinine=2.9, ferritin=80, **{TSAT: 17}),
                                       IRON, "iron+ kidney+", GUT),
    "dialysis, iron locked away": V(man(55) | plain(creatinine=8, ferritin=400, **{TSAT: 14}),
                                    OTHER, "iron? kidney+"),
    "stage 3 kidney disease": V(woman(75) | plain(creatinine=1.3), OPEN, "kidney?"),
    "normal kidneys": V(man(50) | plain(creatinine=0.9), OPEN, "kidney-", "Ferritin"),
    "kidney disease, no anemia": V(man(60) | count(14, 4.6, 90, creatinine=3), "none", "kidney-"),
    "pernicious anemia": V(woman(67) | large(b12=85, folate=12), B12, "b12+ folate-", "Intrinsic"),
    "vegan, in SI units": V(man(31) | large(b12=si(90, "pmol/L")), B12, "b12+", "folate"),
    "low active B12": V(woman(52) | large(active_b12=14), B12, "b12+", never="Vitamin B12"),
    "borderline B12": V(man(74) | large(b12=240, folate=8), OPEN, "b12? folate-", "Methylmalonic"),
    "B12 after injections": V(man(74) | large(b12=">2000", folate=">20"), OPEN, "b12- folate-",
                              "Reticulocytes;thyroid;film"),
    "alcohol and a poor diet": V(man(54) | large(b12=480, folate=1.6), FOLATE, "b12- folate+"),
    "folate low, B12 untested": V(woman(48) | large(folate=2), FOLATE, "folate+ b12.",
                                  "B12, before", warns="b12_before_folate"),
    "folate low, B12 borderline": V(woman(48) | large(folate=si(4, "nmol/L"), b12=210), FOLATE,
                                    "folate+ b12?", "Methylmalonic", warns="b12_before_folate"),
    "both vitamins low": V(man(80) | large(b12=110, folate=1.9), B12, "b12+ folate+",
                           warns="b12_before_folate"),
    "celiac disease": V(woman(36) | plain(ferritin=5, folate=2.1, b12=400), IRON,
                        "iron+ folate+ b12-", "Celiac"),
    "after gastrectomy": V(man(69) | large(ferritin=12, b12=120), B12, "iron+ b12+", GUT),
    "B12 deficiency like hemolysis": V(woman(60) | large(b12=60, ldh=2400, haptoglobin="<0.1",
                                                         reticulocytes=1), B12, "b12+ hemolysis?"),
    "low B12, no anemia": V(man(65) | count(14.2, 4.3, 98, b12=130), "none", "b12+",
                            warns="cause_without_anemia"),
    "large cells, no anemia": V(man(55) | count(14.5, 4.1, 105), "none", "b12.", "B12;folate"),
    "beta trait": V(man(30) | trait(hba2=5.3, ferritin=140), THAL, "beta+ iron-", "partner",
                    warns=CARRIER),
    "beta trait, no anemia": V(man(26) | count(13.4, 6.3, 65, hba2=4.9), "none", "beta+",
                               warns=CARRIER),
    "beta trait, short of iron": V(woman(32) | trait(hba2=4.6, ferritin=8), IRON, "beta+ iron+",
                                   warns=CARRIER),
    "too anemic for a trait": V(woman(24) | count(7.6, 3.9, 62, hba2=5.8, ferritin=400), THAL,
                                "beta+ iron-", "hematologist",
                                warns=f"anemia_beyond_trait {CARRIER}"),
    "iron may hide a trait": V(woman(28) | trait(hba2=3.3, ferritin=4), IRON, "iron+ beta?",
                               "once iron is replete"),
    "HbE runs with HbA2": V(woman(25) | trait(hba2=27), OPEN, "beta?", "hematologist"),
    "HbA2 raised by B12 deficiency": V(man(62) | large(hba2=3.9, b12=90), B12, "b12+ beta?"),
    "alpha trait": V(woman(27) | trait(hba2=2.4, ferritin=95), THAL, "iron- beta- alpha?",
                     "Alpha-globin DNA", warns=CARRIER),
    "HbH disease": V(man(19) | count(8.8, 5, 60, 25, hba2=1.4, ferritin=310), THAL,
                     "iron- beta- alpha?", "Alpha-globin DNA", warns=CARRIER),
    "small cells, ample iron": V(man(40) | small(ferritin=250), OPEN, "iron- beta.", "HPLC;CRP",
                                 GUT),
    "a carrier's indices, ample iron": V(man(40) | trait(ferritin=250), THAL, "iron- beta.", "HPLC",
                                         warns=CARRIER),
    "a carrier's indices, no anemia": V(man(33) | count(13.6, 6.1, 67), "none", "beta.",
                                        "Ferritin;HPLC;DNA", warns=CARRIER),
    "iron-deficient polycythemia": V(man(66) | count(17, 7.4, 70, 20, platelets=690), "none",
                                     "iron.", "Ferritin;JAK2", "HPLC;DNA"),
    "warm autoimmune hemolysis": V(woman(44) | count(7.4, 2.1, 104, 21, reticulocytes=14, ldh=720,
                                                     haptoglobin=si(6, "mg/dL"), bilirubin=3.4),
                                   OTHER, "hemolysis+", "antiglobulin", "bleeding"),
    "reticulocytes as a count": V(man(35) | plain(reticulocytes=si(310, "10*9/L")), OTHER,
                                  "hemolysis+", "antiglobulin;bleeding;Haptoglobin;LDH;Bilirubin"),
    "a bleed last week": V(man(52) | plain(reticulocytes=7, haptoglobin=1.4, ldh=180), OTHER,
                           "hemolysis+", "bleeding", "antiglobulin"),
    "hemolysis before the marrow answers": V(man(23) | plain(haptoglobin=0.05, ldh=900), OTHER,
                                             "hemolysis+", "film;Reticulocytes"),
    "cirrhosis": V(man(57) | plain(haptoglobin=0.2, ldh=210, bilirubin=2.6), OPEN, "hemolysis?"),
    "a failing marrow": V(woman(70) | count(7.5, 2.4, 96, reticulocytes=0.3, ferritin=380), OPEN,
                          "hemolysis- iron-", "film"),
    "a share that is high only by anemia": V(man(60) | count(7.2, 2.3, 92, reticulocytes=3), OPEN,
                                             "hemolysis-"),
    "toddler on cow's milk": V(man(1.5) | count(8.1, 4.3, 61, 20, ferritin=4), IRON, "iron+",
                               never=GUT),
    "toddler, ferritin 13": V(woman(2) | count(10.4, 4.2, 76, ferritin=13), OPEN, "iron?"),
    "child with an infection": V(man(3) | count(9.8, 4.4, 68, ferritin=24, crp=35), IRON, "iron+"),
    "child, ferritin 40": V(man(4) | count(10.2, 3.8, 81, ferritin=40), OPEN, "iron-"),
    "schoolgirl": V(woman(13) | small(ferritin=9), IRON, "iron+", never=GUT),
    "child with beta trait": V(man(6) | count(10.6, 5.7, 59, hba2=5.5, ferritin=48, crp=1), THAL,
                               "beta+ iron-", never="partner", warns=CARRIER),
    "HbA2 in an infant": V(man(0.6) | count(9.9, 5.2, 60, hba2=2.9), OPEN, "beta?", "birthday",
                           warns=CARRIER),
    "a child's creatinine": V(woman(9) | plain(creatinine=2.2), OPEN, "kidney?"),
    "child with spherocytosis": V(man(8) | count(9.5, 3.3, 82, 19, reticulocytes=11, ldh=410,
                                                 bilirubin=2.9),
                                  OTHER, "hemolysis+", "spherocytes"),
    "pregnant, ferritin 22": V(woman(30, 2) | count(10, 3.6, 84, ferritin=22), IRON, "iron+",
                               never=GUT),
    "pregnant, ferritin 40": V(woman(30, 3) | count(10.6, 3.6, 89, ferritin=40, crp=3), OPEN,
                               "iron-"),
    "pregnant, MCH 26": V(woman(26, 1) | count(12, 4.6, 82), "none", "beta.", "HPLC",
                          warns=CARRIER),
    "pregnant, MCH 30": V(woman(26, 1) | count(12.3, 4.1, 90, ferritin=60), "none", "iron- alpha-",
                          never="HPLC"),
    "pregnant carrier": V(woman(31, 1) | count(10.3, 5, 66, hba2=5.1), THAL, "beta+",
                          "without delay", warns=CARRIER),
    "pregnant, perhaps alpha-zero": V(woman(28, 1) | count(10.6, 5, 68, hba2=2.5, ferritin=14),
                                      IRON, "iron+ beta- alpha?", "DNA;partner", warns=CARRIER),
    "pregnant, short of folate": V(woman(34, 3) | large(folate=1.8, b12=160, active_b12=82), FOLATE,
                                   "folate+ b12-"),
    "old man, ferritin 52": V(man(77) | small(ferritin=52, crp=2), OPEN, "iron?",
                              f"saturation;{GUT}"),
    "old man, saturation 6": V(man(77) | small(ferritin=115, crp=2, **{TSAT: 6}), OPEN, "iron?",
                               f"trial of iron;{GUT}"),
    "old man, normal HbA2": V(man(77) | small(ferritin=220, hba2=2.6), OPEN, "iron- alpha?", "CRP"),
    "low stores in a well man": V(man(61) | count(14.4, 4.9, 89, ferritin=58, crp=9), "none",
                                  "iron+", GUT, "colonoscopy"),
    "iron and TIBC swapped": V(man(44) | small(ferritin=55, iron=390, tibc=115), OPEN, "iron?",
                               "contradict", "saturation"),
    "a saturation that does not fit": V(man(44) | small(ferritin=55, iron=si(22, "ug/dL"), tibc=420,
                                                        **{TSAT: 52}), OPEN, "iron?", "contradict"),
    "iron deficiency, cells of normal size": V(woman(47) | plain(ferritin=7), IRON, "iron+",
                                               "B12;folate"),
    "acute leukemia": V(man(58) | plain(crp=70, ferritin=950, wbc=1.4, platelets=18), OPEN,
                        "inflammation?", "^Blood film"),
    "leukemia with a high count": V(man(58) | plain(crp=70, ferritin=950, wbc=85), OPEN,
                                    "inflammation?", "^Blood film"),
    "iron deficiency in pancytopenia": V(woman(42) | small(ferritin=8, wbc=2.2, platelets=55), IRON,
                                         "iron+", "^Blood film"),
    "too anemic for inflammation": V(man(72) | count(5.8, 1.9, 93, crp=18, ferritin=310), OPEN,
                                     "inflammation?", "Reticulocytes;film"),
    "inflammation is by exclusion": V(man(72) | plain(crp=16, ferritin=310), OTHER, "inflammation+",
                                      "Reticulocytes;Creatinine;B12;folate"),
    "hemolytic uremic syndrome": V(woman(33) | plain(platelets=55, ldh=1400, creatinine=4.2), OTHER,
                                   "kidney+ hemolysis?", "^Blood film for fragments;Haptoglobin",
                                   warns="possible_microangiopathy"),
    "HELLP syndrome": V(woman(32, 3) | plain(platelets=65, ldh=880, bilirubin=2.1), OPEN,
                        "hemolysis?", "^Blood film for", warns="possible_microangiopathy"),
    "a high LDH, few reticulocytes": V(man(27) | plain(ldh=1700, reticulocytes=1.8), OPEN,
                                       "hemolysis?", "Haptoglobin"),
    "haptoglobin under the assay": V(man(39) | plain(reticulocytes=9, haptoglobin="<0.3"), OTHER,
                                     "hemolysis+", "antiglobulin"),
    "hemolysis, inflamed": V(man(39) | plain(reticulocytes=9, haptoglobin=0.8, ldh=800,
                                             bilirubin=3), OTHER, "hemolysis+", "antiglobulin"),
    "a raised HbA2, cells of normal size": V(man(52) | plain(hba2=4.3), THAL, "beta+",
                                             "Reticulocytes;Creatinine", warns=CARRIER),
    "thalassemia major": V(man(2) | count(5.6, 2.9, 63, 28, hba2=2.6, ferritin=280), OPEN,
                           "iron- alpha?", "HbF;DNA"),
    "polycythemia out of iron": V(man(64) | count(14.6, 6.8, 69, 20, ferritin="<5"), "none",
                                  "iron+", "^JAK2", "HPLC;replete", "iron_in_polycythemia"),
    "a child in kidney failure": V(man(11) | plain(creatinine=4.8), OTHER, "kidney+"),
    "a toddler's creatinine with no unit": V(man(1) | count(9.6, 3.6, 78, creatinine=19), OPEN,
                                             "kidney?", "Kidney function"),
    "pregnant with HbE": V(woman(27, 1) | count(11.3, 4.6, 76, hba2=26), "none", "beta?",
                           "partner, without delay", "birthday", CARRIER),
    "pregnant, borderline B12": V(woman(29, 3) | plain(b12=230), OPEN, "b12?", "Active B12"),
}
# fmt: on
