"""One-way data binding from the session's state to the page."""

from collections.abc import Callable, Sequence

from nicegui import ui

from motorium.studio.widgets import add_container

_UNSET = object()


class UiBinder:
    """Synchronizes one page, by polling, with values that change outside it."""

    def __init__(self) -> None:
        self._update_callbacks: list[Callable[[], None]] = []

    def poll(self) -> None:
        """Apply every bound value that has changed."""
        for update in self._update_callbacks:
            update()

    def bind_value[Value](
        self, get_value: Callable[[], Value], apply: Callable[[Value], object]
    ) -> None:
        """Call `apply` with the result of `get_value`, now and whenever it changes."""
        last_value: object = _UNSET

        def update() -> None:
            nonlocal last_value
            value = get_value()
            if value is not last_value and value != last_value:
                last_value = value
                apply(value)

        self._update_callbacks.append(update)
        update()

    def add_dynamic_container[Value](
        self, classes: str, get_value: Callable[[], Value], add_content: Callable[[Value], object]
    ) -> None:
        """Add a container that `add_content` refills whenever the value changes."""
        container = add_container(classes)

        def rebuild_content(value: Value) -> None:
            with container.clear():
                add_content(value)

        self.bind_value(get_value, rebuild_content)

    def add_bound_container[Value](
        self,
        classes: str,
        get_value: Callable[[], Value],
        add_content: Callable[[Value, "UiBinder"], object],
    ) -> None:
        """Like `add_dynamic_container`, for content that has bindings of its own."""
        content_binder = UiBinder()

        def add_bound_content(value: Value) -> None:
            content_binder._update_callbacks.clear()
            add_content(value, content_binder)

        self.add_dynamic_container(classes, get_value, add_bound_content)
        self._update_callbacks.append(content_binder.poll)

    def add_meter(self, get_fraction: Callable[[], float]) -> None:
        """Add a bar that is filled to a fraction in [0, 1]."""
        bar = add_container("meter")
        self.bind_value(lambda: f"--fraction: {round(get_fraction(), 2)}", bar.style)

    def add_select(
        self, label: str, get_options: Callable[[], Sequence[str]], optional: bool = False
    ) -> ui.select:
        """Add a drop-down list bound to `get_options`.

        Unless `optional`, it starts at the first option. If the selected option is removed, the
        list becomes empty, so that no other option is ever chosen on the user's behalf.
        """
        select = ui.select([], label=label, clearable=optional).props("behavior=menu")

        def set_options(options: Sequence[str]) -> None:
            default = None if optional or select.options or not options else options[0]
            value = select.value if select.value in options else default
            select.set_options(list(options), value=value)
            select.set_enabled(bool(options))

        self.bind_value(get_options, set_options)
        return select
