"""What hospitals call the fields of a panel, as plain words with commas between the names."""

FIELD_SYNONYMS = {
    "wbc": "white blood cells, white blood cell, white cells, white cell, wcc, leukocytes, "
    "leukocyte, leucocytes, leucocyte, leukozyten, leucocitos, leuko, leu, tlc",
    "neutrophils": "neutrophil, neut, neuts, neu, ne, neutro, anc, neutrophile, neutrofilos, "
    "polymorphs, polys",
    "lymphocytes": "lymphocyte, lymph, lymphs, lym, ly, lympho, alc, lymphozyten, linfocitos",
    "monocytes": "monocyte, mono, monos, mon, mo, amc, monozyten, monocitos",
    "eosinophils": "eosinophil, eos, eo, eosino, eosin, aec, eosinophile, eosinofilos",
    "basophils": "basophil, baso, basos, bas, ba, basophile, basofilos",
    "rbc": "red blood cells, red blood cell, red cells, red cell, rcc, erythrocytes, erythrocyte, "
    "erythrozyten, eritrocitos, ery",
    "hemoglobin": "hb, hgb, hemoglobine, hemoglobina, hamoglobin",
    "hematocrit": "hct, ht, hkt, pcv, packed cell volume, hematocrite, hematocrito, hamatokrit",
    "mcv": "mean corpuscular volume, vcm, vgm",
    "mch": "mean corpuscular hemoglobin, hcm, tcmh",
    "mchc": "mean corpuscular hemoglobin concentration, chcm, ccmh, "
    "mean corpuscular hemoglobin conc, mean cell hemoglobin conc",
    "rdw": "rdw cv, red cell distribution width, red blood cell distribution width, "
    "erythrocyte distribution width, rdwc",
    "platelets": "platelet, plt, plts, thrombocytes, thrombocyte, thrombozyten, plaquettes, "
    "plaquetas",
    "total_protein": "tp, protein total, t protein, tprot, gesamteiweiss",
    "albumin": "alb, albumine, albumina",
    "globulin": "globulins, glob, glb, glo",
    "pt": "protime",
    "inr": "pt inr, international normalized ratio, international normalised ratio",
    "aptt": "ptt, partial thromboplastin time",
    "fibrinogen": "fib, fbg, fibrinogene, fibrinogeno",
    "ca19_9": "carbohydrate antigen 19 9, cancer antigen 19 9, cancer ag 19 9",
    "age": "patient age, age at diagnosis, age at surgery, age at operation, age at heart attack, "
    "age at dx, age at mi, age at collection, age at admission, alter, edad, "
    "age at initial pathologic diagnosis, age at index",
    "sex": "gender, patient sex, patient gender, sex at birth, geschlecht, sexe, sexo",
    "tnm_stage": "stage, tnm, tnm staging, ajcc stage, uicc stage, ptnm, ptnm stage, "
    "ajcc pathologic tumor stage, ajcc pathologic stage, pathological stage, pathologic stage, "
    "overall stage, tumor stage, pstage, path stage, stage group",
    "tumor_site": "tumor location, tumor position, location of tumor, site of tumor",
    "tumor_length": "length of tumor, lesion length",
    "tumor_width": "width of tumor, lesion width",
    "tumor_thickness": "thickness of tumor, lesion thickness",
    "positive_nodes": "positive lymph nodes, nodes positive, lymph nodes positive, pos nodes, "
    "number of positive nodes, number of positive lymph nodes, number of positive axillary nodes, "
    "no of positive nodes, no of positive lymph nodes, positive axillary lymph nodes, positive ln, "
    "ln positive, regional nodes positive, involved nodes",
    "fractional_shortening": "fs, lvfs, lv fractional shortening",
    "lvdd": "lvedd, lvidd, lv end diastolic diameter, lv end diastolic dimension, "
    "left ventricular end diastolic diameter",
    "wall_motion_score": "wms",
    "wall_motion_index": "wmsi, wmi, wall motion score index",
    "pregnancy_trimester": "trimester, trimester of pregnancy",
    "pregnancy_status": "pregnant, pregnancy, is pregnant, currently pregnant, schwanger",
    "pretest_probability": "prior probability",
    "ferritin": "ferr, ferritine, ferritina, s ferritin",
    "iron": "fe, eisen, hierro, s iron",
    "tibc": "iron binding capacity, total iron binding capacity",
    "transferrin_saturation": "tsat, tfs, transferrin sat, iron saturation, iron sat, "
    "transferrinsattigung",
    "b12": "vitamin b12, vit b12, cobalamin, cobalamins",
    "active_b12": "holotc, holo tc, holotranscobalamin",
    "folate": "folic acid, folsaure, vitamin b9",
    "crp": "c reactive protein, hs crp",
    "creatinine": "creat, crea, cre, cr, scr, kreatinin, creatinina",
    "reticulocytes": "reticulocyte, retic, retics, ret, retikulozyten, reticulocitos",
    "hba2": "hemoglobin a2, hgb a2, a2",
    "bilirubin": "bili, tbil, tbili, t bilirubin, bilirubina, bilirubine",
    "ldh": "ld, lactate dehydrogenase",
    "haptoglobin": "hp, hapto, haptoglobine, haptoglobina",
    "patient_id": "mrn, medical record number, patient number, patient no, pat id, pt id, "
    "subject id, participant id, hospital number, nhs number, pid, pat no, hospital no, uhid, "
    "person id, patient identifier, patient key, usubjid",
}
