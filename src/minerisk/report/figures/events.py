"""The figure of a forecast's event."""

from typing import TYPE_CHECKING

from minerisk.messages import say
from minerisk.report.figures.kinds import AREA, Chart, Key
from minerisk.report.palette import BLUE, GREY, INK, ORANGE, tint
from minerisk.workflow.forecasts.summaries import Trace

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_ALARM = tint(ORANGE, 0.2)


def event_trace(trace: Trace, sensor: str) -> Chart:
    """A sensor around one event, with the times in alarm shaded and the warning marked."""

    def draw(axes: "Axes") -> None:
        minutes = [second / 60 for second in trace.seconds]
        for on, off in trace.alarms:
            axes.axvspan(on / 60, off / 60, color=_ALARM, linewidth=0, zorder=0)
        axes.axhline(trace.limit, color=INK, linestyle="--", linewidth=1)
        axes.axvline(0, color=GREY, linewidth=1)
        axes.plot(minutes, trace.readings, color=BLUE)
        if trace.lead_seconds is not None:
            # A warning that came before the first point is shown at the edge, pointing back.
            at = -trace.lead_seconds / 60
            marker, top = "v" if at >= minutes[0] else "<", axes.get_xaxis_transform()
            axes.plot(max(at, minutes[0]), 0.96, marker, color=ORANGE, ms=9, transform=top)
        axes.margins(y=0.15)
        axes.locator_params(nbins=5)

    keys = [Key(say("Limit"), INK, "--"), Key(say("Warning"), ORANGE, "v")]
    return Chart(
        draw, say("Minutes from the event"), sensor, [*keys, Key(say("Alarm on"), _ALARM, AREA)]
    )
