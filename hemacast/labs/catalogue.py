"""Every input that Hemacast knows, with its units and limits."""

from functools import partial

from hemacast.labs.analyte import Analyte, Choice, Quantity
from hemacast.labs.units import cell_counts, spelled

_INF = float("inf")
_GRAMS_PER_DL = "g/dL gm/dL gms/dL gr/dL gHb/dL g% gm% g/100mL"
_HEMOGLOBIN_UNITS = {_GRAMS_PER_DL: 1, "g/L gm/L gr/L": 0.1, "mmol/L": 1.6114}
_PROTEIN_UNITS = {"g/L gm/L gr/L": 1, _GRAMS_PER_DL: 10}
_CENTIMETRES = spelled({"cm": 1, "mm": 0.1})
_NO_UNIT = spelled({"{} {#} 1 ratio INR score count nodes": 1})

_count = partial(Quantity, units=("10*9/L", "10*3/uL", "/uL"), unit_system=cell_counts(9))
_protein = partial(Quantity, units=("g/L", "g/dL"), unit_system=spelled(_PROTEIN_UNITS))
_seconds = partial(
    Quantity, units=("s",), unit_system=spelled({"s sec secs second seconds sek seg": 1})
)
_unitless = partial(Quantity, units=("",), unit_system=_NO_UNIT)
_fraction = partial(Quantity, units=("", "%"), unit_system=spelled({"{} 1 fraction": 1, "%": 0.01}))
_tumor_size = partial(
    Quantity, units=("cm", "mm"), unit_system=_CENTIMETRES, possible=(0, 40), log_offset=0.2
)
_MICROGRAMS_PER_L = "ug/L mcg/L ng/mL"
_iron = partial(
    Quantity,
    units=("ug/dL", "umol/L"),
    unit_system=spelled({"ug/dL mcg/dL ug% ug/100mL": 1, "umol/L": 5.585, "mg/L ug/mL": 100}),
)
_percentage = partial(
    Quantity, units=("%", "fraction"), unit_system=spelled({"%": 1, "1 fraction ratio": 100})
)

# fmt: off
_QUANTITIES = (
    _count("wbc", "White blood cells", possible=(0.01, 1000), bare=(0.01, 600),
           cohort_median=(2, 60), reference=(4, 10), critical=(2, 30), log_offset=0.1),
    _count("neutrophils", "Neutrophils", possible=(0, 500), bare=(0, 200),
           cohort_median=(1, 20), reference=(2, 7), critical=(0.5, _INF), log_offset=0.1),
    _count("lymphocytes", "Lymphocytes", possible=(0, 1000), bare=(0, 600),
           cohort_median=(0.4, 6), reference=(1, 4), log_offset=0.1),
    _count("monocytes", "Monocytes", possible=(0, 200), bare=(0, 80),
           cohort_median=(0.1, 1.5), reference=(0.1, 1), log_offset=0.1),
    _count("eosinophils", "Eosinophils", possible=(0, 200), bare=(0, 40),
           cohort_median=(0.01, 0.6), reference=(0, 0.45), log_offset=0.05),
    _count("basophils", "Basophils", possible=(0, 60), bare=(0, 9),
           cohort_median=(0.004, 0.15), reference=(0, 0.1), log_offset=0.05),
    Quantity("rbc", "Red blood cells", ("10*12/L", "10*6/uL", "/uL"), cell_counts(12),
             possible=(0.3, 10), cohort_median=(2, 7), reference=(4, 5.2),
             male_reference=(4.4, 5.7), log_offset=0),
    Quantity("hemoglobin", "Hemoglobin", ("g/dL", "g/L", "mmol/L"), spelled(_HEMOGLOBIN_UNITS),
             possible=(1, 26), cohort_median=(6, 17), reference=(12, 15.7),
             male_reference=(13, 17), critical=(7, 20)),
    Quantity("hematocrit", "Hematocrit", ("%", "L/L"),
             spelled({"% Vol% %{vol}": 1, "L/L 1 fraction ratio": 100}), possible=(4, 80),
             cohort_median=(18, 55), reference=(37, 46), male_reference=(38, 50),
             critical=(20, 60)),
    Quantity("mcv", "Mean cell volume", ("fL",), spelled({"fL um3 um^3 u3 femtoliters": 1}),
             possible=(35, 170), cohort_median=(55, 125), reference=(80, 100)),
    Quantity("mch", "Mean cell hemoglobin", ("pg", "fmol"),
             spelled({"pg pg/cell picograms": 1, "fmol": 16.114, "amol": 0.016114}),
             possible=(8, 60), cohort_median=(15, 40), reference=(27, 34)),
    Quantity("mchc", "Mean cell hemoglobin concentration", ("g/dL", "g/L", "mmol/L"),
             spelled({**_HEMOGLOBIN_UNITS, "%": 1}), possible=(18, 48), bare=(22.5, 48),
             cohort_median=(27, 38), reference=(32, 36)),
    Quantity("rdw", "Red cell distribution width (CV)", ("%",), spelled({"% %CV CV%": 1}),
             possible=(8, 50), bare=(8, 37), cohort_median=(10, 25), reference=(11.5, 14.5),
             log_offset=0),
    _count("platelets", "Platelets", possible=(0, 5000), cohort_median=(40, 800),
           reference=(130, 400), critical=(50, 1000), log_offset=10),
    _protein("total_protein", "Total protein", possible=(15, 180), cohort_median=(45, 95),
             reference=(59, 84)),
    _protein("albumin", "Albumin", unit_system=spelled({**_PROTEIN_UNITS, "umol/L": 0.0665}),
             possible=(5, 70), bare=(7.5, 70), cohort_median=(20, 55), reference=(35, 50),
             critical=(15, _INF)),
    _protein("globulin", "Globulin", possible=(3, 140), bare=(8, 140), cohort_median=(15, 55),
             reference=(17, 37)),
    _seconds("pt", "Prothrombin time", possible=(5, 200), cohort_median=(8, 30),
             reference=(10, 13), critical=(-_INF, 40), log_offset=0),
    _unitless("inr", "INR", possible=(0.4, 20), cohort_median=(0.7, 3.5), reference=(0.9, 1.2),
              critical=(-_INF, 5), log_offset=0),
    _seconds("aptt", "Activated partial thromboplastin time", possible=(10, 300),
             cohort_median=(18, 70), reference=(28, 38), critical=(-_INF, 100), log_offset=0),
    _seconds("tt", "Thrombin time", possible=(5, 300), cohort_median=(10, 30),
             reference=(14, 19), log_offset=0),
    Quantity("fibrinogen", "Fibrinogen", ("g/L", "mg/dL"),
             spelled({"g/L": 1, "mg/dL mg%": 0.01, "umol/L": 0.34}), possible=(0.1, 20),
             cohort_median=(1.5, 7), reference=(1.7, 4), critical=(1, _INF), log_offset=0),
    Quantity("ca19_9", "CA 19-9", ("U/mL", "kU/L"),
             spelled({"U/mL kU/L IU/mL kIU/L [IU]/mL k[IU]/L [arb'U]/mL k[arb'U]/L [arb'U] "
                      "[U]/mL unit/mL units/mL UI/mL kUI/L E/mL kE/L": 1}),
             possible=(0, 1e7), cohort_median=(1, 1e4), reference=(0, 37), log_offset=1),
    Quantity("age", "Age", ("years", "months"),
             spelled({"years year yrs yr y a": 1, "months month mo mos mths": 1 / 12}),
             possible=(0, 120), cohort_median=(0.5, 100)),
    _tumor_size("tumor_length", "Tumour length", bare=(0, 22), cohort_median=(0.8, 10)),
    _tumor_size("tumor_width", "Tumour width", bare=(0, 14), cohort_median=(0.5, 8)),
    _tumor_size("tumor_thickness", "Tumour thickness", bare=(0, 7), cohort_median=(0.1, 4)),
    _unitless("positive_nodes", "Positive axillary nodes", possible=(0, 90),
              cohort_median=(0, 30), log_offset=1),
    _fraction("fractional_shortening", "Fractional shortening", possible=(0, 0.8),
              cohort_median=(0.08, 0.5), reference=(0.25, 0.45)),
    Quantity("epss", "E-point septal separation", ("mm", "cm"), spelled({"mm": 1, "cm": 10}),
             possible=(0, 60), cohort_median=(3, 28), reference=(0, 7)),
    Quantity("lvdd", "Left ventricular end-diastolic dimension", ("cm", "mm"), _CENTIMETRES,
             possible=(1.5, 11), cohort_median=(3, 8), reference=(3.8, 5.2),
             male_reference=(4.2, 5.8)),
    _unitless("wall_motion_score", "Wall motion score", possible=(1, 85), cohort_median=(5, 50)),
    _unitless("wall_motion_index", "Wall motion index", possible=(1, 5), cohort_median=(1, 3)),
    _fraction("pretest_probability", "Probability before the test", possible=(1e-6, 0.999),
              cohort_median=(1e-6, 0.999)),
)
# The tests that follow a blood count, to find an anemia's cause.
_SECOND_LINE = (
    Quantity("ferritin", "Ferritin", ("ug/L", "ng/mL", "pmol/L"),
             spelled({_MICROGRAMS_PER_L: 1, "pmol/L": 0.445}), possible=(0, 500_000),
             cohort_median=(3, 3000), reference=(15, 150), male_reference=(30, 400), log_offset=1),
    _iron("iron", "Serum iron", possible=(0, 5000), bare=(40, 5000), cohort_median=(25, 140),
          reference=(50, 170), log_offset=5),
    _iron("tibc", "Total iron-binding capacity", possible=(20, 1500), bare=(110, 1500),
          cohort_median=(150, 550), reference=(250, 450)),
    _percentage("transferrin_saturation", "Transferrin saturation", possible=(0, 150),
                bare=(1, 150), cohort_median=(3, 90), reference=(16, 45), log_offset=1),
    Quantity("b12", "Vitamin B12", ("ng/L", "pg/mL", "pmol/L"),
             spelled({"ng/L pg/mL": 1, "pmol/L": 1.3554}), possible=(0, 200_000),
             cohort_median=(80, 1500), reference=(180, 900), log_offset=10),
    Quantity("active_b12", "Active B12 (holotranscobalamin)", ("pmol/L",), spelled({"pmol/L": 1}),
             possible=(0, 5000), cohort_median=(10, 200), reference=(25, 165), log_offset=1),
    Quantity("folate", "Serum folate", ("ug/L", "ng/mL", "nmol/L"),
             spelled({_MICROGRAMS_PER_L: 1, "nmol/L": 0.4413}), possible=(0, 1000), bare=(0, 100),
             cohort_median=(1.5, 30), reference=(3, 24), log_offset=0.5),
    Quantity("crp", "C-reactive protein", ("mg/L", "mg/dL"),
             spelled({"mg/L ug/mL": 1, "mg/dL mg%": 10, "nmol/L": 0.105}), possible=(0, 1000),
             cohort_median=(0.1, 250), reference=(0, 5), log_offset=0.5),
    Quantity("creatinine", "Creatinine", ("mg/dL", "umol/L"),
             spelled({"mg/dL mg%": 1, "umol/L": 1 / 88.4, "mmol/L": 1000 / 88.4, "mg/L": 0.1}),
             possible=(0.03, 50), bare=(0.15, 20), cohort_median=(0.2, 13), reference=(0.5, 1.1),
             male_reference=(0.7, 1.3), log_offset=0),
    Quantity("reticulocytes", "Reticulocytes", ("%",),
             spelled({"% %RBC /100RBC /100RBCs": 1, "\u2030 /1000 /1000RBC [ppth] promille": 0.1}),
             possible=(0, 90), bare=(0, 25), cohort_median=(0.3, 15), reference=(0.5, 2.5),
             log_offset=0.1),
    _count("reticulocyte_count", "Reticulocyte count", units=("10*9/L", "10*6/uL", "/uL"),
           possible=(0, 2000), bare=(2, 2000), cohort_median=(15, 500), reference=(25, 100),
           log_offset=5),
    _percentage("hba2", "HbA2", possible=(0, 100), bare=(0.2, 100), cohort_median=(1, 30),
                reference=(2, 3.4)),
    Quantity("bilirubin", "Total bilirubin", ("mg/dL", "umol/L"),
             spelled({"mg/dL mg%": 1, "umol/L": 1 / 17.1, "mg/L": 0.1}), possible=(0, 90),
             bare=(0, 8), cohort_median=(0.2, 4), reference=(0.1, 1.2), log_offset=0.1),
    Quantity("ldh", "Lactate dehydrogenase", ("U/L", "ukat/L"),
             spelled({"U/L IU/L [IU]/L [U]/L UI/L E/L unit/L units/L": 1, "ukat/L": 60}),
             possible=(10, 100_000), bare=(50, 100_000), cohort_median=(100, 2000),
             reference=(120, 250), log_offset=0),
    Quantity("haptoglobin", "Haptoglobin", ("g/L", "mg/dL"),
             spelled({"g/L": 1, "mg/dL mg%": 0.01, "mg/L": 0.001}), possible=(0, 15),
             bare=(0, 4.5), cohort_median=(0.05, 4), reference=(0.3, 2), log_offset=0.1),
)
# fmt: on

YES = r"y|1(\.0)?|true|t|present"
NO = r"n|0(\.0)?|false|absent"


def _stage(roman: str, digit: int) -> str:
    return rf"(stage\s*)?(y?[cp])?({roman}|{digit}(\.0)?)([\s-]*[abc][12]?)?"


def _third(words: str) -> str:
    return rf"({words})([ -](third|1/3|thoracic|segment))?( (of )?(the )?o?esophagus)?"


_CHOICES = (
    Choice(
        "sex",
        "Sex",
        {"female": 0, "male": 1},
        {"female": "f|w|woman|weiblich", "male": "m|man|männlich"},
    ),
    Choice(
        "tnm_stage",
        "TNM stage",
        {"I": 1, "II": 2, "III": 3, "IV": 4},
        {
            "I": _stage("i", 1),
            "II": _stage("ii", 2),
            "III": _stage("iii", 3),
            "IV": _stage("iv", 4),
        },
    ),
    Choice(
        "tumor_site",
        "Tumour site",
        {"upper": 0, "middle": 1, "lower": 2},
        {
            "upper": _third("upper|proximal"),
            "middle": _third("mid|middle"),
            "lower": _third("lower|distal"),
        },
        ordered=False,
    ),
    Choice(
        "pericardial_effusion",
        "Pericardial effusion",
        {"no": 0, "yes": 1},
        {"no": f"{NO}|none|neg(ative)?", "yes": f"{YES}|pos(itive)?|small|mild|moderate|large"},
    ),
    Choice(
        "pregnancy_trimester",
        "Trimester of pregnancy (0 if not pregnant)",
        {"0": 0, "1": 1, "2": 2, "3": 3},
        {
            "0": r"0\.0|not pregnant",
            "1": r"1\.0|(1st|first)( trimester)?",
            "2": r"2\.0|(2nd|second)( trimester)?",
            "3": r"3\.0|(3rd|third)( trimester)?",
        },
    ),
)

QUANTITIES = {quantity.name: quantity for quantity in (*_QUANTITIES, *_SECOND_LINE)}
CHOICES = {choice.name: choice for choice in _CHOICES}
ANALYTES: dict[str, Analyte] = {**QUANTITIES, **CHOICES}

DIFFERENTIAL = ("neutrophils", "lymphocytes", "monocytes", "eosinophils", "basophils")
SECOND_LINE = tuple(quantity.name for quantity in _SECOND_LINE)
ESOPHAGEAL_BLOOD_VALUES = (
    *("wbc", *DIFFERENTIAL, "rbc", "hemoglobin", "platelets"),
    *("total_protein", "albumin", "globulin"),
    *("pt", "inr", "aptt", "tt", "fibrinogen"),
)
MALE = CHOICES["sex"].levels["male"]
_OTHER_MEASURE = {"reticulocytes": "reticulocyte_count", "reticulocyte_count": "reticulocytes"}


def named_by_unit(name: str, unit: str | None) -> str:
    """Laboratories give reticulocytes one name as a share and as a count. The unit says which."""
    other = _OTHER_MEASURE.get(name)
    return other if other and unit and QUANTITIES[other].factor(unit) else name
