"""The page of `pellucid explain`, in headless Chromium."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path

import pytest
from playwright.sync_api import Browser, Page, expect, sync_playwright

from pellucid.cli.main import main
from support.commands import compile_case
from support.shaders import compile_shader
from support.tools import ROOT, assemble, compile_source, disassemble, find_tool

BROWSER_FLAGS = ["--disable-gpu", "--disable-background-networking", "--disable-component-update", "--no-first-run"]
MARKUP = "</script></style></template><b id=planted>{{ 7*7 }} &amp; '"

PROGRAM = ROOT / "examples/programs/bvh_traverse.comp"
# Text with less contrast than WCAG's level AA asks for, and headings that spill out of their box or the window.
ILLEGIBLE = """() => {
    const channels = (colour) => colour.match(/[\\d.]+/g).map(Number);
    const linear = (value) => (value <= 10 ? value / 3294 : (value / 269 + 0.0521) ** 2.4);
    const weigh = ([red, green, blue]) => 0.05 + 0.2126 * red + 0.7152 * green + 0.0722 * blue;
    const light = (colour) => weigh(channels(colour).map(linear));
    const ground = (each) => {
        const colour = getComputedStyle(each).backgroundColor;
        return channels(colour)[3] === 0 ? ground(each.parentElement) : colour;
    };
    return [...document.querySelectorAll("body *:not(svg *)")].filter((each) => {
        if (!each.checkVisibility({contentVisibilityAuto: true})) return false;
        if (each.matches("h2, header, nav, body") && each.scrollWidth > each.clientWidth) return true;
        if (![...each.childNodes].some((node) => node.nodeType === 3 && node.data.trim())) return false;
        const style = getComputedStyle(each), ratio = light(style.color) / light(ground(each));
        return Math.max(ratio, 1 / ratio) < 4.5 || style.opacity < 1;
    }).map((each) => each.outerHTML.slice(0, 100));
}"""

WRITTEN = {}  # Several tests open the same page.

Opener = Callable[..., Page]


def press(page: Page, *keys: str) -> None:
    for key in keys:
        page.keyboard.press(key)


@pytest.fixture(scope="module")
def browser() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find_tool("chromium"), args=BROWSER_FLAGS)


@pytest.fixture
def explain(browser: Browser, tmp_path: Path) -> Iterator[Opener]:
    """Opens the page for a module. It must load nothing else, and report no error."""
    page = browser.new_page(offline=True, viewport={"width": 1400, "height": 800})
    report = tmp_path / "report.html"
    faults: list[str] = []
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("console", lambda message: faults.append(message.text))
    page.on("request", lambda request: request.url.partition("#")[0] == report.as_uri() or faults.append(request.url))

    def open_page(module: bytes, *flags: str) -> Page:
        if (module, flags) not in WRITTEN:
            (tmp_path / "in.spv").write_bytes(module)
            assert main(["explain", str(tmp_path / "in.spv"), *flags, "-o", str(report)]) == 0
            WRITTEN[module, flags] = report.read_bytes()
        report.write_bytes(WRITTEN[module, flags])
        page.goto(report.as_uri())
        return page

    yield open_page
    page.close()
    assert faults == []


def test_source_and_code_are_linked_both_ways(explain: Opener) -> None:
    page = explain(compile_case("dynamic_index_array.comp"))
    page.locator("#source .line", has_text="bins[slot] = src").click()
    assert set(page.locator("#code .selected i").all_inner_texts()) == {"16"}
    expect(page.locator("#source .selected + .remark").first).to_contain_text("bins")
    page.locator("#code .op", has_text="OpBitwiseXor").click()
    expect(page.locator("#source .selected")).to_contain_text("bins[slot ^ 1u]")


def test_lost_variable_leads_to_the_diff_of_its_pass(explain: Opener) -> None:
    source = """#version 450
    layout(binding = 0) buffer Data { uint words[]; };
    void main() {
        uint dead = words[0] * 7u;
        words[1] = 2u;
    }"""
    page = explain(compile_source(source, flags=["-gVS"]), "--passes=promote,dead-code")
    expect(page.locator("#source .line.gone")).to_contain_text("vanished in dead-code")
    page.click("nav >> text=Variables")
    page.fill("#variables input", "other")
    expect(page.locator(".variable:visible")).to_have_count(0)
    page.fill("#variables input", "dead")
    page.click(".variable b")
    expect(page.locator("#source [data-fate=lost]").first).to_contain_text("words[1] = 2u")
    expect(page.locator(".run.lost")).to_contain_text("lost in dead-code: never read")
    page.click(".run.lost a")
    expect(page.locator("#chart .open")).to_contain_text("dead-code")
    expect(page.locator("#passes .removed.selected")).to_contain_text("OpIMul")


def test_keyboard_alone_selects(explain: Opener) -> None:
    page = explain(compile_shader(PROGRAM))
    press(page, *6 * ["Tab"], *10 * ["PageDown"], *4 * ["ArrowDown"], "Enter")
    assert set(page.locator("#code .selected i").all_text_contents()) == {"205"}
    press(page, "Tab", "End", "Space")
    expect(page.locator("#code .op").last).to_have_class("op selected current")
    page.locator("nav >> text=Control flow").press("Enter")
    press(page, "Tab", "Tab", "Home", "ArrowDown", "Enter")
    expect(page.locator(".node").nth(1)).to_have_class(re.compile("current"))
    press(page, "Tab", "ArrowDown", "Enter")
    expect(page.locator(".detail .op").nth(1)).to_have_class(re.compile("current"))


def test_address_keeps_the_place(explain: Opener) -> None:
    page = explain(compile_shader(PROGRAM))
    line = page.locator("#source .stop").last
    line.click()
    page.click("nav >> text=Passes")
    page.click("#chart >> text=settle")
    page.reload()
    expect(page.locator("#passes h2")).to_contain_text("settle")
    page.go_back()
    page.go_back()
    expect(page.locator("#code .current")).to_be_in_viewport()
    address = page.url
    page.goto("about:blank")
    page.goto(address)
    expect(line).to_have_class("line stop selected")
    expect(line).to_be_in_viewport()
    page.goto(address.partition("#")[0] + "#graph&line=99999&op=x&pass=77&block=1&variable=9999")
    expect(page.locator(".node").first).to_be_in_viewport()


def test_each_stop_shows_code_or_says_why_not(explain: Opener) -> None:
    page = explain(compile_shader(PROGRAM))
    stops, code = (
        set(page.eval_on_selector_all(selector, "all => all.map(each => each.dataset.row)"))
        for selector in ("#source :is(.stop, .idle)[data-row]", "#code [data-row]")
    )
    assert stops == code
    page.locator("#source .idle", has_text="no code since").first.click()
    expect(page.locator("footer")).to_contain_text("has no code of its own")
    expect(page.locator("#code .current")).to_contain_text("a stop without code")
    expect(page.locator("#code .current")).to_be_in_viewport()


@pytest.mark.parametrize("flag", ["-gVS", "-g"])
def test_inlined_call_says_so(explain: Opener, flag: str) -> None:
    source = """#version 450
    layout(binding = 0) buffer Data { uint words[]; };
    void bump() {
        words[0] += 1u;
    }
    void main() {
        bump();
    }"""
    page = explain(compile_source(source, flags=[flag]))
    page.click("#source code >> text=bump();")
    expect(page.locator("#source .selected small")).to_have_text("inlined")
    if flag == "-gVS":
        expect(page.locator("#code .selected", has_text="OpIAdd")).to_be_visible()


def test_selection_follows_to_each_tab(explain: Opener) -> None:
    page = explain(compile_shader(PROGRAM))
    page.click("nav >> text=Control flow")
    page.locator(".node").first.click()
    page.click("nav >> text=Code")
    page.locator("#code .op", has_text="OpLoopMerge").last.click()
    page.click("nav >> text=Control flow")
    expect(page.locator(".node.loop").last).to_have_class(re.compile("current"))
    for selector in (".node.current", ".detail .current", "#source .selected"):
        expect(page.locator(selector)).to_be_in_viewport()
    page.locator(".node").nth(20).click()
    page.click("nav >> text=Code")
    expect(page.locator("#code .current")).to_be_in_viewport()


def test_counts_agree(explain: Opener) -> None:
    page = explain(compile_shader(PROGRAM))
    sizes = [int(text.split()[2]) for text in page.locator(".node text + text").all_text_contents()]
    expect(page.locator("#code h2").first).to_contain_text(f"{len(sizes)} blocks, {sum(sizes):,} instructions")
    expect(page.locator("header dd").first).to_contain_text(f"→ {sum(sizes):,} ")
    expect(page.locator("#chart b").last).to_have_text(f"{sum(sizes):,}")
    page.click("nav >> text=Control flow")
    page.locator(".node").last.click()
    expect(page.locator(".detail .op:not(.idle, [data-label])")).to_have_count(sizes[-1])


def test_all_text_is_legible_in_a_narrow_window(explain: Opener) -> None:
    page = explain(compile_shader(PROGRAM))
    page.set_viewport_size({"width": 380, "height": 700})
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        for view in ("code", "variables&variable=9", "remarks", "passes", "graph&op=99"):
            page.evaluate("view => location.hash = view", view)
            expect(page.locator("body")).to_have_attribute("data-view", view.partition("&")[0])
            assert page.evaluate(ILLEGIBLE) == []
    page.click("nav >> text=Code")
    page.locator("#source .line").last.click()
    expect(page.locator("#source h2")).not_to_be_in_viewport()


def test_several_source_files(explain: Opener, tmp_path: Path) -> None:
    (tmp_path / "part.glsl").write_text("\n\n\nuint twice(uint given) {\n    return given * words[5];\n}\n")
    (tmp_path / "main.comp").write_text(
        "#version 450\n#extension GL_GOOGLE_include_directive : require\n"
        "layout(binding = 0) buffer Data { uint words[]; };\n"
        '#include "part.glsl"\nvoid main() { words[0] = twice(words[1]) + 3u; }\n'
    )
    page = explain(compile_shader(tmp_path / "main.comp"))
    page.click("#source code >> text=return given")
    expect(page.locator("#code .selected", has_text="OpIMul")).to_have_count(1)
    expect(page.locator("#code .selected", has_text="OpIAdd")).to_have_count(0)
    page.click("#code >> text=OpIAdd")
    expect(page.locator("#source .selected")).to_contain_text("void main")
    expect(page.locator(".variable")).to_contain_text("twice, part.glsl:4")


def test_big_shader_is_laid_out_only_where_it_is_seen(explain: Opener) -> None:
    """Its diff is cut, but not the change that a variable links to."""
    body = "".join(f"words[{number}] += spare; spare += {number}u;\n" for number in range(700))
    source = f"""#version 450
    layout(binding = 0) buffer Data {{ uint words[]; }};
    void main() {{ uint spare = 1u;\n{body} uint dead = words[0] * 7u;\nwords[1] = 2u;\n}}"""
    page = explain(compile_source(source, flags=["-gVS"]), "--passes=promote,simplify,dead-code")
    laid_out = "all => all.filter(each => each.checkVisibility({contentVisibilityAuto: true})).length"
    assert 0 < page.eval_on_selector_all(".op, .line", laid_out) < 800 < page.locator(".op").count() / 3
    page.locator("#source .stop").last.click()
    expect(page.locator("#code .current")).to_be_in_viewport()
    page.click("nav >> text=Variables")
    page.locator(".variable", has_text="dead").locator("a").click()
    expect(page.locator("#passes .selected")).to_contain_text("OpIMul")
    expect(page.locator("#passes .selected")).to_be_in_viewport()
    page.click("#chart >> text=promote")
    expect(page.locator("#passes")).to_contain_text("part of it is left out")


def test_graph_of_a_whole_program(explain: Opener) -> None:
    page = explain(compile_shader(PROGRAM))
    page.click("nav >> text=Control flow")
    assert page.locator(".node").count() == page.locator("#code .op", has_text="OpLabel").count()
    assert page.locator(".edge.back").count() == page.locator("#code .op", has_text="OpLoopMerge").count() > 0
    page.locator(".node.loop").first.click()
    expect(page.locator("#graph .detail")).to_contain_text("OpLoopMerge")
    expect(page.locator("#source .selected").first).to_be_in_viewport()


def test_source_text_and_names_stay_text(explain: Opener) -> None:
    text = disassemble(compile_case("dynamic_index_array.comp"))
    for original in ('"bins"', '"main"', '"dynamic_index_array.comp"'):
        text = text.replace(original, f'"{MARKUP}"')
    page = explain(assemble(text.replace("// A store", f"{MARKUP} //"), "spv1.0"))
    for selector in ("#source .line", "#source h2", ".remark", ".variable", "#remarks", "#graph h2"):
        assert MARKUP in "".join(page.locator(selector).all_text_contents())
    assert page.locator("#planted").count() == 0
    assert page.locator("script:not([type])").count() == 1
    page.click("nav >> text=Passes")
    page.click("#chart >> text=variables-to-values")
    expect(page.locator("#passes h3").first).to_have_text(MARKUP)
    assert page.locator("#planted").count() == 0


def test_light_and_dark(explain: Opener) -> None:
    page = explain(compile_case("swap_in_loop.comp"))
    for scheme, background in (("light", "rgb(255, 255, 255)"), ("dark", "rgb(13, 17, 23)")):
        page.emulate_media(color_scheme=scheme)
        expect(page.locator("body")).to_have_css("background-color", background)


def test_module_without_debug_info_says_how_to_get_it(explain: Opener) -> None:
    page = explain(compile_case("swap_in_loop.comp", False), "-Os")
    expect(page.locator("#source")).to_contain_text("glslang -gVS")
    page.click("#code >> text=OpLoopMerge")
    page.click("nav >> text=Control flow")
    expect(page.locator(".detail .current")).to_contain_text("OpLoopMerge")
    for tab in ("Variables", "Remarks", "Passes"):
        page.click(f"nav >> text={tab}")
        expect(page.locator(f"#{tab.lower()} .note").first).to_be_visible()


def test_source_that_is_not_embedded_comes_from_a_folder(explain: Opener) -> None:
    folder = ROOT / "tests/shaders/cases"
    module = compile_source((folder / "swap_in_loop.comp").read_text(), flags=["-gV"])
    module = assemble(disassemble(module).replace('"shader.comp"', '"src/swap_in_loop.comp"'), "spv1.0")
    expect(explain(module).locator("#source")).to_contain_text("--source-dir")
    expect(explain(module, f"--source-dir={folder}").locator("#source")).to_contain_text("void main()")


def test_bad_input_writes_no_page(tmp_path: Path, capfd: pytest.CaptureFixture[str]) -> None:
    (tmp_path / "in.spv").write_bytes(compile_case("swap_in_loop.comp")[:402])
    assert main(["explain", str(tmp_path / "in.spv"), "-o", str(tmp_path / "report.html")]) == 1
    assert "in.spv: error: the module is cut short" in capfd.readouterr().err
    assert not (tmp_path / "report.html").exists()
