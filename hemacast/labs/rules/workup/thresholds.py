"""The numbers that the work-up compares with, each with its source. A site can change them."""

from typing import NamedTuple

from hemacast.labs.analyte import Range

WHO = "WHO 2020, ferritin guideline"
BSG = "BSG 2021, iron deficiency anemia"
AGA = "AGA 2020, iron deficiency anemia"
BSH = "BSH 2019, iron deficiency in pregnancy"
ASH = "ASH Education Program 2019"
NICE_B12 = "NICE NG239"
NICE_KIDNEY = "NICE NG203"
KDIGO = "KDIGO 2012"
FOLATE = "Pfeiffer 2016, folate cut-offs"
ENGLAND = "England's antenatal screening programme"
USUAL = "Usual practice; no guideline"


class Threshold(NamedTuple):
    measure: str  # the value that is compared with it, whose unit it has
    value: float
    allowed: Range  # what a site may set
    meaning: str
    source: str


_TSAT = "transferrin_saturation"
# fmt: off
THRESHOLDS = {
    "no_stores_under_5": Threshold("ferritin", 12, (5, 30), "No iron stores, under 5 years", WHO),
    "no_stores": Threshold("ferritin", 15, (5, 50), "No iron stores, from 5 years", WHO),
    "low_stores": Threshold("ferritin", 30, (10, 70), "Low iron stores", BSG),
    "low_in_pregnancy": Threshold("ferritin", 30, (10, 70), "Deficient in pregnancy", BSH),
    "low_in_anemia": Threshold("ferritin", 45, (10, 100), "Deficient in an anemic adult", AGA),
    "low_inflamed_under_5": Threshold("ferritin", 30, (10, 100),
                                      "Deficient with inflammation, under 5 years", WHO),
    "low_inflamed": Threshold("ferritin", 70, (30, 150),
                              "Deficient with inflammation, from 5 years", WHO),
    "adequate_stores": Threshold("ferritin", 100, (50, 300),
                                 "Below this, a low saturation shows deficiency", ASH),
    "ample_stores": Threshold("ferritin", 150, (70, 500), "Ample even with inflammation", BSG),
    "ample_in_kidney_disease": Threshold("ferritin", 500, (100, 1000),
                                         "Ample in kidney disease", KDIGO),
    "low_saturation": Threshold(_TSAT, 16, (5, 25), "Low", ASH),
    "normal_saturation": Threshold(_TSAT, 20, (10, 35),
                                   "Low with inflammation or kidney disease", ASH),
    "raised_crp": Threshold("crp", 5, (1, 30), "Inflammation", WHO),
    "high_crp": Threshold("crp", 10, (3, 100), "Inflammation that can cause anemia", USUAL),
    "low_b12": Threshold("b12", 180, (80, 350), "Deficient", NICE_B12),
    "normal_b12": Threshold("b12", 350, (150, 600), "Deficiency unlikely", NICE_B12),
    "low_active_b12": Threshold("active_b12", 25, (10, 60), "Deficient", NICE_B12),
    "normal_active_b12": Threshold("active_b12", 70, (25, 120), "Deficiency unlikely", NICE_B12),
    "low_folate": Threshold("folate", 3, (1, 6), "Deficient", FOLATE),
    "normal_folate": Threshold("folate", 4.4, (2, 10), "Deficiency unlikely", FOLATE),
    "carrier_mch": Threshold("mch", 27, (24, 29), "Screen for thalassemia", ENGLAND),
    "alpha_zero_mch": Threshold("mch", 25, (22, 27), "Possible alpha-zero carrier", ENGLAND),
    "borderline_hba2": Threshold("hba2", 3, (2.5, 4), "Iron deficiency may hide a trait", USUAL),
    "raised_hba2": Threshold("hba2", 3.5, (3, 4.5), "Beta trait, with a low MCH", ENGLAND),
    "high_hba2": Threshold("hba2", 4, (3.3, 5), "Beta trait, whatever the MCH", ENGLAND),
    "variant_hba2": Threshold("hba2", 10, (7, 15), "A variant that runs with HbA2", USUAL),
    "low_egfr": Threshold("egfr", 30, (10, 60), "Often causes anemia", NICE_KIDNEY),
    "reduced_egfr": Threshold("egfr", 60, (30, 90), "May cause anemia", NICE_KIDNEY),
    "high_creatinine": Threshold("creatinine", 3, (1.5, 5),
                                 "Kidney failure, where there is no eGFR", USUAL),
    "raised_reticulocytes": Threshold("reticulocyte_count", 120, (70, 200), "A response", USUAL),
    "raised_production": Threshold("production_index", 2, (1, 3), "A borderline response", USUAL),
    "high_production": Threshold("production_index", 3, (2, 5), "An adequate response", USUAL),
    "low_haptoglobin": Threshold("haptoglobin", 0.25, (0.05, 0.7), "Low", USUAL),
    "raised_ldh": Threshold("ldh", 250, (150, 800), "Your laboratory's upper limit", USUAL),
    "raised_bilirubin": Threshold("bilirubin", 1.2, (0.7, 2.5),
                                  "Your laboratory's upper limit", USUAL),
    "lowest_in_trait": Threshold("hemoglobin", 9, (7, 11), "Too low for a trait alone", USUAL),
    "fewest_cells_in_trait": Threshold("rbc", 4, (3, 5), "Too few small cells for a trait", USUAL),
    "lowest_in_inflammation": Threshold("hemoglobin", 8, (6, 10),
                                        "Too low for inflammation alone", USUAL),
    "menopause": Threshold("age", 50, (40, 60), "A woman counts as past the menopause", USUAL),
}
# fmt: on

# Along each of these, a site's values may not fall.
RISING = (
    ("no_stores_under_5", "low_inflamed_under_5"),
    ("no_stores", "low_stores", "low_in_anemia", "low_inflamed", "adequate_stores"),
    ("no_stores", "low_in_pregnancy", "adequate_stores", "ample_stores", "ample_in_kidney_disease"),
    ("low_saturation", "normal_saturation"),
    ("raised_crp", "high_crp"),
    ("low_b12", "normal_b12"),
    ("low_active_b12", "normal_active_b12"),
    ("low_folate", "normal_folate"),
    ("alpha_zero_mch", "carrier_mch"),
    ("borderline_hba2", "raised_hba2", "high_hba2", "variant_hba2"),
    ("low_egfr", "reduced_egfr"),
    ("raised_production", "high_production"),
)
GENERAL_THRESHOLDS = {name: threshold.value for name, threshold in THRESHOLDS.items()}
