"""Searching, filtering, the tree, groups and the choosers, at 80x24."""

import re

import pytest

from support.fake_server import add_cgroups, populate

NAMES = "init|reader|cruncher|crunch-worker|hoarder|日本語"


@pytest.fixture
def server(machine):
    """init ─ reader (10%) ─ cruncher (60%, on CPU 1); init ─ hoarder; init ─ 日本語 (2%)."""
    populate(machine)
    machine.processes[300].ppid = 200
    machine.processes[300].threads[1].last_cpu = 1
    wide = machine.add_process(500, "日本語", uid=7)
    wide.command = ["/opt/日本語", *(f"--設定{number}" for number in range(20)), "THE-END"]
    wide.main.use_cpu(user_pct=2)
    return machine


@pytest.fixture
def show(terminal, usetop, server):
    def open_dashboard(*arguments):
        opened = terminal(*usetop.command(*add_cgroups(server), *arguments))
        opened.wait_for("60.0")
        return opened

    return open_dashboard


def wait_for_rows(dashboard, *names):
    def listed(text):
        below_titles = re.split(r"\n +(?:PID|TID) .*\n", text)[-1]
        return tuple(re.findall(NAMES, "\n".join(below_titles.split("\n")[:-2])))

    return dashboard.wait_until(lambda text: listed(text) == names, names)


def wait_for_selection(dashboard, word):
    def selected(_):
        lines = [line for line in dashboard.cells()[:-1] if line[1].is_selected]
        return any(word in "".join(cell.text for cell in line) for line in lines)

    dashboard.wait_until(selected, f"{word} to be selected")


def escape(dashboard, then_absent):
    dashboard.press("Escape")
    dashboard.wait_for_absence(then_absent)


def test_search_selects_as_you_type(show):
    dashboard = show()
    dashboard.type("/der")
    wait_for_selection(dashboard, "reader")
    dashboard.press("F3")
    wait_for_selection(dashboard, "hoarder")
    dashboard.type("x")
    dashboard.wait_for("not found")
    dashboard.press("BSpace", "Enter", "F3")
    wait_for_selection(dashboard, "reader")
    dashboard.type("/本\n")
    wait_for_selection(dashboard, "日本語")


def test_search_reaches_beyond_the_page(server, show):
    for pid in range(1000, 1060):
        server.add_process(pid, f"idle{pid}")
    dashboard = show()
    dashboard.type("/1047")
    wait_for_selection(dashboard, "idle1047")
    dashboard.wait_for("idle1048")


def test_search_opens_the_folds_above_a_match(show):
    dashboard = show("--tree")
    dashboard.press("*", "Home", "-")
    wait_for_rows(dashboard, "init")
    dashboard.type("/crunch\n")
    wait_for_selection(dashboard, "cruncher")
    dashboard.press("-")
    dashboard.wait_for_absence("cruncher")
    dashboard.type("/er\n")
    wait_for_selection(dashboard, "+ reader")
    dashboard.press("F3")
    wait_for_selection(dashboard, "cruncher")


def test_escape_clears_the_filter_before_the_selection_and_the_groups_last(show):
    dashboard = show()
    dashboard.type("\\hoard\n")
    dashboard.press("Down")
    escape(dashboard, "Filter")
    wait_for_selection(dashboard, "hoarder")
    dashboard.type("Guser\n")
    dashboard.wait_for("Grouped by")
    escape(dashboard, "Grouped by")


def test_enter_and_space_take_the_first_row_when_none_is_selected(show):
    dashboard = show()
    dashboard.press("Enter")
    dashboard.wait_for("cruncher  pid 300")
    dashboard = show()
    dashboard.press("Space")
    dashboard.wait_for(re.compile(r"Tagged 1 (?s:.*)\n\* *300 "))
    wait_for_selection(dashboard, "reader")


def test_keys_act_on_the_list_on_show_and_never_on_a_hidden_one(show):
    dashboard = show()
    dashboard.press("Down", "Enter", "Tab", "T")
    dashboard.wait_for("TIME▼")
    dashboard.press("c", "H", "i", "K", "\\")
    dashboard.wait_for("That key acts on a screen's list of tasks.")
    dashboard.press("q")
    assert "CPU%▼" in wait_for_rows(dashboard, "cruncher", "reader", "日本語", "init", "hoarder")


def test_without_tasks_on_show_the_filter_is_of_the_table_that_is(show):
    dashboard = show("--screen", "cpu")
    dashboard.press("7")
    dashboard.wait_for("LOC")
    dashboard.type("\\name == 25\n")
    assert re.search(r"\n +25 ", dashboard.wait_for_absence("LOC"))


def test_kernel_threads_can_be_hidden(server, show):
    server.add_process(2, "kthreadd", command=[])
    dashboard = show()
    assert "kthreadd" not in dashboard.text()  # The overview leaves the idle ones out.
    dashboard.press("8")
    dashboard.wait_for("kthreadd")
    dashboard.press("K")
    assert "hoarder" in dashboard.wait_for_absence("kthreadd")
    dashboard.press("K")
    dashboard.wait_for("kthreadd")


def test_command_lines_take_room_from_the_lesser_columns(show):
    dashboard = show("-c")
    dashboard.resize(132, 24)
    dashboard.wait_for("日本語 --設定0 --設定1 --設定2")


def test_the_first_page_of_the_help_has_the_everyday_keys(show):
    dashboard = show()
    dashboard.press("?")
    text = dashboard.wait_for("PageDown more keys")
    for words in ("Why the task", "Flame graph", "One sample back", "Search as",
                  "Filter:", "Tree or", "by memory", "signal"):
        assert words in text
    dashboard.press("End")
    assert "Scroll down" in dashboard.wait_for_absence("more keys")


def test_a_filter_acts_as_you_type_and_escape_clears_it(show):
    dashboard = show()
    dashboard.type("\\cpu_pct > 5")
    assert "2 of 5 processes" in wait_for_rows(dashboard, "cruncher", "reader")
    dashboard.press("Enter", "F4")
    dashboard.type(" and res < 1\n")
    dashboard.wait_for("Nothing passes the filter.")
    escape(dashboard, "Filter")
    wait_for_rows(dashboard, "cruncher", "reader", "日本語", "init", "hoarder")


def test_everyday_words_filter_and_nonsense_is_told(show):
    dashboard = show()
    dashboard.type("\\cpu > 5 and name = crunch*,nobody\n")
    wait_for_rows(dashboard, "cruncher")
    dashboard.press("F4")
    dashboard.type(" and mem > 500\n")
    dashboard.wait_for("memory_pct is from 0 to 100%")


def test_tops_options_work_on_the_dashboard(show):
    text = show("-E", "g", "-S").wait_for("CTIME")
    assert "GiB Mem :      8.0 total," in text and "GiB Swap:" in text


def test_a_filters_error_points_at_its_place(show):
    dashboard = show()
    dashboard.type("\\日本 or cpu_ptc > 50\n")
    dashboard.wait_for("the nearest is 'cpu_pct'")
    above, prompt = ([cell.text for cell in line] for line in dashboard.cells()[-2:])
    place = above.index("▼")
    assert "".join(prompt[place:]).startswith("cpu_ptc")
    dashboard.press(*["DC"] * 7)
    dashboard.type("cpu_pct\n")
    dashboard.wait_for("1 Overview")
    wait_for_rows(dashboard, "cruncher", "日本語")


def test_the_filter_of_the_command_line_can_be_edited(show):
    dashboard = show("--filter", "cpu_pct > 50")
    wait_for_rows(dashboard, "cruncher")
    dashboard.press("F4", "BSpace")
    wait_for_rows(dashboard, "cruncher", "reader")


def test_a_filter_can_name_a_table_of_devices(show):
    dashboard = show("--screen", "cpu")
    dashboard.type("\\cpu.busy_pct > 99\n")
    assert "cruncher" in dashboard.wait_for("Nothing passes the filter.")


def test_a_user_is_chosen_from_those_with_tasks(show):
    dashboard = show()
    dashboard.press("u")
    dashboard.wait_for(re.compile(r"7 +1 process +2(\.0)?% CPU"))
    dashboard.press("End", "Enter")
    assert "User 7" in wait_for_rows(dashboard, "日本語")
    dashboard.press("u", "Home", "Enter")
    dashboard.wait_for("cruncher")


def test_the_tree_folds_into_totals_and_keeps_the_selection(show):
    dashboard = show()
    dashboard.press("Down", "t")
    tree = ["init", "├─ reader", "│  └─ cruncher", "├─ hoarder", "└─ /opt/日本語"]
    dashboard.wait_for(re.compile(" .*\n.*".join(tree)))
    wait_for_selection(dashboard, "cruncher")
    dashboard.press("-")
    assert "cruncher" not in dashboard.wait_for(re.compile(r"├\+ reader .* 70\.0 .* 16(\.0)?M"))
    wait_for_selection(dashboard, "reader")
    dashboard.press("+", "M")
    wait_for_rows(dashboard, "init", "hoarder", "reader", "cruncher", "日本語")
    wait_for_selection(dashboard, "reader")
    dashboard.press("*")
    wait_for_rows(dashboard, "init", "hoarder", "reader", "日本語")
    dashboard.press("S")
    dashboard.wait_for(re.compile(r"init .* 72\.0 .* 5$", re.M))
    dashboard.press("F5")
    assert "COUNT" not in dashboard.wait_for_absence("├")


def test_enter_lists_a_groups_tasks_and_escape_returns_to_it(show):
    dashboard = show()
    dashboard.type("Gcgroup\n")
    dashboard.wait_for(re.compile(r"/batch/job +1 .* 60\.0 .*\n /web +2 .* 10\.0 "))
    dashboard.press("Down", "Down", "Enter")
    assert "Tasks of cgroup /web" in wait_for_rows(dashboard, "reader", "hoarder")
    escape(dashboard, "Tasks of")
    wait_for_selection(dashboard, "/web")
    dashboard.press("G", "Home", "Enter")
    dashboard.wait_for("cruncher")


def test_enter_lists_the_threads_of_a_cpu(show):
    dashboard = show("--screen", "cpu")
    dashboard.press("Tab", "Down", "Enter")
    assert "Tasks of CPU 1" in wait_for_rows(dashboard, "crunch-worker", "cruncher")
    escape(dashboard, "Tasks of")
    dashboard.wait_for("USER%")


def test_enter_lists_the_tasks_in_and_below_a_cgroup(show):
    dashboard = show("--screen", "cgroups")
    dashboard.press("Down", "Down", "Enter")
    dashboard.wait_for("Tasks of cgroup /batch ")
    wait_for_rows(dashboard, "cruncher")
    escape(dashboard, "Tasks of")
    wait_for_selection(dashboard, "batch")


@pytest.mark.parametrize("right, left", [("Right", "Left"), ("S-Right", "S-Left")])
def test_a_long_command_scrolls_to_its_end_and_back(show, right, left):
    dashboard = show()
    dashboard.press(right)
    dashboard.wait_for("/opt/日本語 --設定0")
    dashboard.press(*[right] * 30)
    assert re.search(r"\n +500 .*….*--設定19 THE-END", dashboard.wait_for("THE-END"))
    dashboard.press(left)
    dashboard.wait_for_absence("THE-END")


def test_any_field_can_be_chosen_to_sort_by(show):
    dashboard = show()
    dashboard.press("F6")
    dashboard.type("ppid")
    dashboard.wait_for("\n The parent process.")
    dashboard.press("Enter")
    assert "PPID▲" in wait_for_rows(dashboard, "init", "reader", "日本語", "hoarder", "cruncher")


def test_columns_are_added_moved_removed_and_reset(show):
    dashboard = show()
    dashboard.type("fppid ")
    dashboard.wait_for(re.compile("PID +COMMAND .* PPID"))
    dashboard.press(*["Left"] * 20)
    dashboard.wait_for(re.compile("PPID +PID +COMMAND +USER"))
    dashboard.type("user\n")
    escape(dashboard, "Columns")
    dashboard.wait_for(re.compile(r"PPID +PID +COMMAND +S .*\n +200 +300 "))
    dashboard.press("H", "c")
    dashboard.wait_for(re.compile("TID +PPID +PID +NAME"))
    dashboard.press("H", "f", "C-r")
    escape(dashboard, "Columns")
    assert "PPID" not in dashboard.wait_for(re.compile("PID +NAME +USER"))


@pytest.mark.parametrize("size", [(38, 10), (1, 1), (5, 3)])
def test_every_view_survives_a_tiny_terminal(show, size):
    dashboard = show()
    dashboard.resize(*size)
    dashboard.type("t*-/e\n\\pid >\n1\nu\no\nGuser\n")
    dashboard.press("Down", "Enter", "Right", "Right", "f", "Space", "End", "F10")
    dashboard.resize(80, 24)
    dashboard.wait_for("Filter pid >1")
