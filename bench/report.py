"""The figures as text."""


def milliseconds(seconds):
    return f"{seconds * 1e3:.3f} ms" if seconds < 0.01 else f"{seconds * 1e3:.1f} ms"


def peer_line(name, peer, answer):
    """Says what one peer did on one row, in each of its forms."""
    if "error" in answer:
        return f"{name:24} {peer}: FAILED: {answer['error']}"
    parts = []
    for form in answer["forms"]:
        part = form["name"] + (" " + milliseconds(form["seconds"]) if "seconds" in form else "")
        parts.append(part + (f" NOT COUNTED: {form['error']}" if "error" in form else ""))
    return f"{name:24} {peer} on {answer['device']}: " + "; ".join(parts)


def verdict(entry):
    return {True: "met", False: "MISSED", None: "open"}[entry.get("met")]


def ratio_text(ratio, own_device):
    text = "no ratio"
    if "ratio" in ratio:
        elsewhere = f" on {ratio['device']}" if ratio.get("device", own_device) != own_device else ""
        text = f"{ratio['ratio']:.2f}x {ratio['against']} ({milliseconds(ratio['seconds'])}{elsewhere})"
    if ratio["target"]:
        text += f" target {ratio['target']:.3g} {verdict(ratio)}"
    if "missing" in ratio:
        text += f" without {', '.join(ratio['missing'])}"
    return text


def table(figures):
    """Returns a line a row: clkit's time, and its speed as a multiple of each peer's."""
    device, rows = figures["device"]["name"], figures["rows"]
    lines = ["", f"clkit on {device}; a peer ran there too unless its row names another device"]
    if figures["copy_bytes_per_second"]:
        lines.append(f"The ceiling is a copy's {figures['copy_bytes_per_second'] / 1e9:.0f} GB/s, read plus written.")
    if not figures["at_target_size"]:
        lines.append("The targets are meant for other sizes than these.")
    for row in rows:
        if "error" in row["clkit"]:
            lines.append(f"{row['name']:24} FAILED: {row['clkit']['error']}")
            continue
        parts = [ratio_text(ratio, device) for ratio in row["ratios"]]
        if "share_of_ceiling" in row:
            parts.append(f"{row['share_of_ceiling']:.0%} of the ceiling")
        if "tflops" in row:
            parts.append(f"{row['tflops']:.3g} TFLOP/s")
        if "limit_seconds" in row:
            parts.append(f"limit {row['limit_seconds']} s {verdict(row)}")
        if "limit_memory" in row:
            parts.append(f"memory {row['clkit']['memory_ratio']:.3f}x the map, limit {row['limit_memory']} {verdict(row)}")
        lines.append(f"{row['name']:24}{milliseconds(row['clkit']['seconds']):>10}  " + " | ".join(parts))
    goals = [row for row in rows if row["kind"] == "compile" or "limit_memory" in row]
    goals += [ratio for row in rows for ratio in row["ratios"] if ratio["target"]]
    verdicts = [verdict(goal) for goal in goals]
    lines.append(f"targets: {verdicts.count('met')} met, {verdicts.count('MISSED')} missed, "
                 f"{verdicts.count('open')} open for want of a time")
    return "\n".join(lines)
