"""Model-written texts that are unlike any known domain."""

import random
import string

from coref.corpora import load_corpus

_CLINICAL = """Pt is a {n} yo M w/ hx of HTN, DM2, CKD stage 3 who presents with SOB x {d} days.
Denies CP, fever, chills. BP 1{n}/8{d}, HR {n}, RR 2{d}, SpO2 9{d}% on RA. Lungs: bibasilar
crackles. No JVD. Labs notable for Cr 1.{d}, BNP {n}0, troponin negative x2. CXR with mild
pulmonary edema. Assessment: acute on chronic HFrEF exacerbation. Plan: furosemide {d}0 mg IV BID,
strict I/Os, daily weights. Continue metoprolol succinate, hold lisinopril given AKI. Repeat BMP in
AM. Cardiology consulted. Patient was counseled on a low sodium diet and he verbalized
understanding."""

_NARRATIVE = """The patient is a {n}-year-old woman with a history of atrial fibrillation and
chronic obstructive pulmonary disease who was admitted with {d} days of productive cough and
dyspnea. On examination she was febrile and tachycardic, with rhonchi at the right base. A chest
radiograph showed a right lower lobe consolidation. She was started on ceftriaxone and
azithromycin, and her warfarin was held for a supratherapeutic INR. Blood cultures remained
negative. She was weaned to room air by hospital day {d} and was discharged home on oral
levofloxacin with follow-up in pulmonary clinic."""

_SPANISH = """La panadera del pueblo abrió su tienda a las {d} de la mañana. Ella había prometido a
sus vecinos que tendría {n} barras listas antes de la fiesta, pero el horno no quería encenderse.
Su hermano llegó con una caja de herramientas y le dijo que no se preocupara. Los dos trabajaron en
silencio hasta que el olor del pan llenó la calle, y entonces los niños corrieron a avisar a sus
padres."""


def _filled(template):
    return [template.format(n=50 + 3 * number, d=number) for number in range(1, 10)]


def strange_texts():
    draw = random.Random(0)
    words = [w for d in load_corpus("sample-dialogue").documents for w in d.words]
    noise = ("".join(draw.choices(string.printable[:70], k=draw.randint(1, 9))) for _ in range(900))
    return {
        "clinical notes": _filled(_CLINICAL),
        "discharge summaries": _filled(_NARRATIVE),
        "Spanish": _filled(_SPANISH),
        "noise": [" ".join(noise)],
        "shuffled words": [" ".join(draw.sample(words, 900))],
    }
