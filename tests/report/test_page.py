"""The page of `pellucid explain`, in headless Chromium."""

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

Opener = Callable[..., Page]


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
    page.on("request", lambda request: request.url == report.as_uri() or faults.append(request.url))

    def open_page(module: bytes, *flags: str) -> Page:
        (tmp_path / "in.spv").write_bytes(module)
        assert main(["explain", str(tmp_path / "in.spv"), *flags, "-o", str(report)]) == 0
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
    page.click(".run.lost a")
    expect(page.locator("#chart .open")).to_contain_text("dead-code")
    expect(page.locator("#passes .removed", has_text="OpIMul")).to_be_visible()


def test_graph_of_a_whole_program(explain: Opener) -> None:
    page = explain(compile_shader(ROOT / "examples/programs/bvh_traverse.comp"))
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
    assert page.locator("script").count() == 1


def test_light_and_dark(explain: Opener) -> None:
    page = explain(compile_case("swap_in_loop.comp"))
    for scheme, background in (("light", "rgb(255, 255, 255)"), ("dark", "rgb(13, 17, 23)")):
        page.emulate_media(color_scheme=scheme)
        expect(page.locator("body")).to_have_css("background-color", background)


def test_module_without_debug_info_says_how_to_get_it(explain: Opener) -> None:
    page = explain(compile_case("swap_in_loop.comp", False), "-Os")
    expect(page.locator("#source")).to_contain_text("glslang -gVS")
    expect(page.locator("#code")).to_contain_text("OpFunctionEnd")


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
