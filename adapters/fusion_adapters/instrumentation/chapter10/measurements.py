"""The parameters that a setup record defines, in its D, B and R groups."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import product

from ..decoder import listed
from ..parameters import Parameter, Part, Sample
from .conversions import calibrated
from .tmats import Attributes, Setup, Unreadable

# A measurement's name, and how to make its parameter. That may fail, for it alone.
Definition = tuple[str, Callable[[], Parameter]]


def merged(
    setup: Setup, definitions: Iterable[Definition], table: list[Parameter]
) -> tuple[list[Parameter], list[str]]:
    """The setup record's parameters, then the table's for whatever it gives no units."""
    parameters, shadowed, failed = {p.name: p for p in table}, [], []
    listed_names = set(parameters)
    for name, define in definitions:
        conversion = setup.conversion(name)
        try:
            if not (parameter := calibrated(define(), conversion)).samples:
                raise Unreadable("it has no location")
        except Unreadable as error:
            failed += [f"{name} ({error})"] * (name not in listed_names)
            continue
        if name not in listed_names:
            # One measurement may be sent in several messages.
            parameters[f"{name}\0{parameter.address}"] = parameter
        elif conversion.values:
            parameters[name] = parameter
            shadowed.append(name)
    notices = [f"these measurements cannot be decoded: {listed(failed)}."] * bool(failed)
    if shadowed:
        notices.append(f"the setup record defines {listed(shadowed)}, so the table was not used.")
    return list(parameters.values()), notices


def in_pcm(setup: Setup, channel: Attributes) -> Iterator[Definition]:
    frame = setup.link("P", channel)
    for item in setup.link("D", channel).at(1).each("MN"):
        yield item.text("MN"), partial(_pcm_parameter, item, frame, setup)


def _pcm_parameter(item: Attributes, frame: Attributes, setup: Setup) -> Parameter:
    order = item.word("MN3", "D").replace("D", frame.word("F2", "M"))
    whole = _without_parity(item, frame)
    match item.word("LT", "WDFR"):
        case "WDFR":
            places = item.each("WP", depth=2)
            samples = [s for place in places for s in _located(place, frame, setup, whole, order)]
        case "MF":
            samples = [
                _masked(item.whole("MF"), item.word("MFM", "FW").replace("FW", whole), order)
            ]
        case other:
            raise Unreadable(f"its location is of type {other}")
    return Parameter(item.text("MN"), tuple(samples))


def _without_parity(item: Attributes, frame: Attributes) -> str:
    """The mask that stands for a full word."""
    if item.word("MN1", "DE").replace("DE", frame.word("F3")) not in ("EV", "OD"):
        return "FW"
    data = "1" * (frame.whole("F1") - 1)
    return f"0{data}" if item.word("MN2", "D").replace("D", frame.word("F4")) == "L" else f"{data}0"


def _located(
    place: Attributes, frame: Attributes, setup: Setup, whole: str, order: str
) -> Iterator[Sample]:
    words, frames = frame.whole("MF1") - 1, frame.whole("MF\\N", 1, range(1, 257))
    fragments = []
    for it in sorted(place.each("WP"), key=lambda it: it.whole("WFP", 1)):
        numbers = _stepped(it.whole("WP"), it.whole("WI", 0), it.whole("EWP", words))
        subframes = _stepped(it.whole("FP", 1), it.whole("FI", 1), it.whole("EFP", frames))
        mask = it.word("WFM", "FW").replace("FW", whole)
        parts = _masked(0, mask, it.word("WFT", "D").replace("D", order))
        is_in_all = len(subframes) == frames
        setup.count_places(len(parts) * len(numbers) * (1 if is_in_all else len(subframes)))
        fragments.append(
            [
                tuple(replace(part, word=word, subframe=subframe) for part in parts)
                for subframe, word in product([None] if is_in_all else subframes, numbers)
            ]
        )
    return map(_joined, zip(*fragments, strict=False))


def _stepped(first: int, interval: int, last: int) -> range:
    return range(first, max(first, last) + 1, interval) if interval else range(first, first + 1)


def on_buses(setup: Setup, channel: Attributes) -> Iterator[Definition]:
    buses = setup.link("B", channel).each("MN", depth=3)
    for bus in buses:
        for message in bus.each("MN", depth=2):
            for item in message.each("MN"):
                number = bus.text("BID") if len(buses) > 1 else ""
                yield item.text("MN"), partial(_bus_parameter, number, message, item)


def _bus_parameter(bus: str, message: Attributes, item: Attributes) -> Parameter:
    if item.word("MT", "D") != "D":
        raise Unreadable("it lies in a command or status word")
    if label := message.text("LBL"):
        sdi = message.word("SDI", "ALL")
        fields = {"label": label, "bus": bus, "sdi": f"{int(sdi):b}" if sdi in ("2", "3") else sdi}
    elif command := re.fullmatch("[0-9A-F]{4}", message.word("CMD")):
        bits = f"{int(command[0], 16):016b}"
        fields = {"terminal": bits[:5], "direction": bits[5], "subaddress": bits[6:11]}
    else:
        codes = {"terminal": "TRA", "direction": "TRM", "subaddress": "STA"}
        fields = {name: message.word(code) for name, code in codes.items()}
    given = {name: bits for name, bits in fields.items() if bits.strip("X") not in ("", "ALL")}
    if not given or any(bits.strip("01") for bits in given.values()):
        raise Unreadable("its message has no single address")
    fragments = sorted(item.each("MWN"), key=lambda it: it.whole("MFP", 1))
    sample = _joined(_masked(it.whole("MWN"), it.word("MBM"), it.word("MTO")) for it in fragments)
    address = tuple((name, int(bits, 2)) for name, bits in given.items())
    return Parameter(item.text("MN"), (sample,) if sample else (), address=address)


def in_discretes(setup: Setup, channel: Attributes) -> Iterator[Definition]:
    for item in channel.each("DMN"):
        # Recorders name the whole word by default, and its single bits tell more.
        if item.word("DMSK", "FW") != "FW" or setup.conversion(item.text("DMN")).values:
            yield item.text("DMN"), partial(_discrete_parameter, item)


def _discrete_parameter(item: Attributes) -> Parameter:
    return Parameter(item.text("DMN"), (_masked(1, item.word("DMSK"), item.word("DMTO")),))


def in_analog(setup: Setup, channel: Attributes) -> Iterator[Definition]:
    for item in channel.each("AMN"):
        if setup.conversion(item.text("AMN")).values:
            yield item.text("AMN"), partial(_analog_parameter, item)


def _analog_parameter(item: Attributes) -> Parameter:
    sample = _masked(item.whole("AMCN", item.index), item.word("AMSK"), item.word("AMTO"))
    return Parameter(item.text("AMN"), (sample,))


def _masked(word: int, mask: str, order: str) -> Sample:
    """The runs of ones in a mask, whose leftmost bit is the first transmitted."""
    lsb_first = order.startswith("L")
    if mask in ("", "FW"):
        return (Part(word, lsb_first=lsb_first),)
    if not re.fullmatch("[01]{1,64}", mask) or "1" not in mask:
        raise Unreadable(f"its bit mask is {mask}")
    runs = [(len(mask) - run.end() + 1, len(mask) - run.start()) for run in re.finditer("1+", mask)]
    parts = tuple(Part(word, lsb, msb, lsb_first=lsb_first) for lsb, msb in runs)
    return parts[::-1] if lsb_first else parts


def _joined(samples: Iterable[Sample]) -> Sample:
    return tuple(part for sample in samples for part in sample)
