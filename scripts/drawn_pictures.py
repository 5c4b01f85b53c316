"""Random drawings, from 0 to 1, for training the mammogram check."""

import string

import cv2
import numpy as np

SIDE = 192
_Y, _X = np.mgrid[-1 : 1 : SIDE * 1j, -1 : 1 : SIDE * 1j].astype(np.float32)


def stretched(values):
    return ((values - values.min()) / max(np.ptp(values), 1e-6)).astype(np.float32)


def blurred(values, sigma):
    return cv2.GaussianBlur(values.astype(np.float32), (0, 0), sigma)


def noise(random):
    side = int(random.choice([32, 64, 96, SIDE, SIDE]))
    draw = random.choice([random.random, random.standard_normal])
    values = draw((side, side))
    if random.random() < 0.1:
        return (values > np.quantile(values, random.uniform(0.5, 0.99))).astype(np.float32)
    return stretched(blurred(values, np.exp(random.uniform(-2, np.log(side / 18)))))


def gradient(random):
    a, b, x, y = random.uniform(-1, 1, 4) * random.integers(2, size=4) + 1e-3
    ramp = (a * _X + b * _Y) if random.random() < 0.6 else np.hypot(_X - x / 2, _Y - y / 2)
    if random.random() < 0.4:
        ramp = np.sin(stretched(ramp) * np.exp(random.uniform(2, 5)))
        ramp = np.sign(ramp) if random.random() < 0.3 else ramp
    return stretched(ramp)


def page(random):
    height = int(random.integers(250, 800))
    sheet = np.zeros((height, int(height * random.uniform(0.6, 1.5))), np.uint8)
    scale, margin = np.exp(random.uniform(-1.3, 0.5)), int(random.integers(5, height // 6))
    step, font = int(scale * random.uniform(28, 70)), int(random.integers(5))
    letters = list(string.ascii_letters + string.digits + " " * 12)
    for y in range(margin + step, margin + step + int(height * random.uniform(0.05, 1)), step):
        line = "".join(random.choice(letters, int(random.uniform(0.3, 1) * height / scale / 16)))
        cv2.putText(sheet, line, (margin, y), font, scale, 255, 1 + int(scale), cv2.LINE_AA)
    for _ in range(random.choice([0, 0, 1, 6])):
        x0, y0, x1, y1 = random.integers(0, height, 4).tolist()
        random.choice([cv2.rectangle, cv2.line])(sheet, (x0, y0), (x1, y1), 200, 2)
    return cv2.resize(sheet, (SIDE, SIDE), interpolation=cv2.INTER_AREA) / np.float32(255)


def fine_print(random):
    """Lines so small that they merge into grey blocks."""
    side, step = 3 * SIDE, int(random.integers(4, 14))
    count = side // step + 1
    ink = random.random((count, side)) < random.uniform(0.3, 0.8)
    ink &= (random.random((count, side // 4)) > 0.15).repeat(4, axis=1)
    left, top = (side * random.uniform(0, 0.15, 2)).astype(int)
    ends = side * (
        random.uniform(0.5, 1) - random.uniform(0, 0.15) * random.random((count, 1)) ** 2
    )
    ink &= (np.arange(side) > left) & (np.arange(side) < ends)
    ink &= random.random((count, 1)) > random.choice([0, 0, 0.15])
    sheet = ink.repeat(step, axis=0)[:side] & (np.arange(side) % step < step / 2)[:, None]
    sheet[:top] = sheet[int(side * min(random.uniform(0.4, 1.3), 0.99)) :] = False
    sheet = cv2.resize(sheet.astype(np.float32), (SIDE, SIDE), interpolation=cv2.INTER_AREA)
    return blurred(sheet, random.uniform(0.2, 1.2))


def _ellipses(random, values, count, reach, sizes):
    for _ in range(count):
        centre = (SIDE / 2 * (1 + random.uniform(-reach, reach, 2))).tolist()
        axes = (SIDE * np.exp(random.uniform(*np.log(sizes), 2))).tolist()
        cv2.ellipse(values, (centre, axes, random.uniform(0, 180)), random.random(), -1)
    return values


def objects(random):
    """Things with edges that hide each other, as in photographs."""
    values = _ellipses(random, gradient(random) * 0.5, random.integers(8, 60), 1, (0.03, 0.6))
    for _ in range(random.integers(8)):
        cv2.fillPoly(values, [random.integers(0, SIDE, (4, 2))], random.random())
    return blurred(values, random.uniform(0.3, 1.5))


def section(random):
    """A body with organs, in air, as in CT, MR and nuclear medicine."""
    width, height = random.uniform(0.35, 1.05, 2)
    radius = np.hypot(_X / width, _Y / height) + 1.5 * blurred(random.normal(size=_X.shape), 12)
    organs = np.full(_X.shape, random.uniform(0.15, 0.6), np.float32)
    organs = _ellipses(random, organs, random.integers(4, 30), 0.7, (0.03, 0.4))
    if random.random() < 0.5:
        folds = blurred(random.normal(size=_X.shape), random.uniform(2, 6)) > 0
        organs += random.uniform(-0.3, 0.3) * folds
    organs[radius > random.uniform(0.85, 1.1)] = random.random()
    body = organs.clip(0, 1) * (radius < 1)
    if random.random() < 0.7:
        body[:, SIDE // 2 :] = body[:, SIDE // 2 - 1 :: -1]
    return blurred(body, random.uniform(0.4, 2.5))


def radiograph(random):
    """Long bones in a limb, or ribs over two lungs."""
    if random.random() < 0.5:
        x = _X + random.uniform(-0.3, 0.3) * _Y + random.uniform(-0.2, 0.2)
        limb = random.uniform(0.3, 0.8) * (1 + random.uniform(-0.3, 0.3) * _Y)
        values = 0.5 * np.sqrt((1 - (x / limb) ** 2).clip(0))
        for _ in range(random.integers(1, 4)):
            joint = np.exp(-(((_Y - random.uniform(-1, 1)) / 0.25) ** 2))
            across = (x - random.uniform(-0.5, 0.5) * limb) / random.uniform(0.05, 0.2)
            values += 0.3 * (abs(across) < 1 + joint) * (0.6 + 0.4 * np.minimum(across**2, 1))
        if random.random() < 0.5:
            values[:, abs(_X[0]) > random.uniform(0.4, 0.9)] = random.random()
    else:
        x = abs(_X + random.uniform(-0.1, 0.1))
        lungs = np.hypot((x - 0.42) / random.uniform(0.25, 0.36), _Y / random.uniform(0.5, 0.8)) < 1
        lungs &= np.hypot(_X - 0.1, _Y - 0.4) > random.uniform(0.25, 0.45)
        ribs = np.sin((_Y - (x - 0.3) ** 2) * random.uniform(25, 45)) > 0.2
        values = 0.8 - 0.5 * blurred(lungs, random.uniform(2, 6)) + 0.12 * ribs * lungs
        values = (values + 0.15 * (x < 0.08)) * blurred(x < random.uniform(0.8, 1.1), 5)
    return stretched(blurred(values + 0.3 * blurred(random.normal(size=_X.shape), 3), 0.8))


def plain_breast(random):
    """Half an ellipse with some texture, as people draw one to try a program."""
    radius = np.hypot((_X + 1) / random.uniform(0.9, 1.9), _Y / random.uniform(0.6, 1.1))
    values = random.uniform(0.3, 0.7) * (1 - random.uniform(0, 0.8) * radius**2)
    sigma = random.uniform(0.4, 5)
    values += random.uniform(0, 0.2) * sigma * blurred(random.normal(size=_X.shape), sigma)
    mass = np.hypot(_X - random.uniform(-0.8, -0.2), _Y - random.uniform(-0.4, 0.4))
    values += random.uniform(0, 0.4) * blurred(mass < random.uniform(0.05, 0.2), sigma)
    return (values * (radius < 1)).clip(0, 1).astype(np.float32)


NO_MAMMOGRAMS = (noise, gradient, page, fine_print, objects, section, section, radiograph)
