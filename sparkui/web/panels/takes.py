"""The panel for keeping takes and returning to them, and for scoring them against a ground truth."""

from collections.abc import Callable

import gradio as gr

from engines.errors import UserError
from engines.perception import PERCEPTUAL
from sparkui.compare.scores import read_scores, score_files, with_distances
from sparkui.compare.sides import list_sides
from sparkui.jobs.tasks import ScoreSides
from sparkui.models.weights import is_installed
from sparkui.project.document import Document
from sparkui.render.result import rendered_runs
from sparkui.scoring import format_score, mean_score
from sparkui.web.components import button, path_box, template, text, uploaded
from sparkui.web.descriptions import summarize_take
from sparkui.web.library import NO_FOLDERS
from sparkui.web.wiring import PageContext, Values, Wiring, disabled_if
from sparkui.workbench.opening import attach_truth

TO_CHOOSE = "take to choose"  # a key among what a page shows
SCORES = """
{{#if value.length}}<table><tr><td></td><th>PSNR</th><th>SSIM</th><th>Flicker</th><th>LPIPS</th><th>DISTS</th></tr>
{{#each value}}<tr><th>{{label}}</th>{{#each figures}}<td>{{this}}</td>{{/each}}</tr>{{/each}}</table>{{/if}}
"""


def takes_panel(wiring: Wiring) -> None:
    _takes(wiring)
    _scores(wiring)


def _takes(wiring: Wiring) -> None:
    present = text(elem_classes="hint")
    with gr.Row(elem_classes="field"):
        name = gr.Textbox(label="Name", placeholder="Optional", max_lines=1, min_width=120, scale=2)
        keep = button("Keep this take", min_width=120)
    listed = gr.Radio(
        [], label="Kept takes", info="To compare them, choose them as A and B above the picture.", elem_id="takes"
    )
    with gr.Row():
        go_back, rename, delete = button("Return to it", min_width=100), button("Rename"), button("Delete")
    wiring.notice("takes-notice")

    def chosen(page: PageContext) -> str:
        """Return the chosen take. Gradio's own check is off, as it gives a raw error for a take just deleted."""
        if page.values[listed] not in page.document.takes:
            raise UserError("Choose a take in the list first.")
        return str(page.values[listed])

    def name_take(page: PageContext, label: str, change: Callable[[Document], Document]) -> None:
        """Make an edit that gives a take a new name, and have that take chosen once the list shows it."""

        def named(document: Document) -> Document:
            changed = change(document)
            page.shown[TO_CHOOSE] = min(changed.takes.keys() - document.takes.keys())
            return changed

        page.project.edit(label, named)

    @wiring.on(keep.click, name.submit, emptying=[name])
    def _keep(page: PageContext) -> None:
        name_take(page, "keeping of a take", lambda document: document.with_take_kept(page.values[name] or ""))

    @wiring.on(go_back.click, reading=[listed], preprocess=False)
    def _return(page: PageContext) -> None:
        page.project.edit("return to a take", lambda document: document.with_take_restored(chosen(page)))

    @wiring.on(rename.click, reading=[listed], preprocess=False, emptying=[name])
    def _rename(page: PageContext) -> None:
        if not (new := (page.values[name] or "").strip()):
            raise UserError("Type the new name under Name first.")
        name_take(page, "renaming of a take", lambda document: document.with_take_renamed(chosen(page), new))

    @wiring.on(delete.click, reading=[listed], preprocess=False)
    def _delete(page: PageContext) -> None:
        page.project.edit("deletion of a take", lambda document: document.without_take(chosen(page)))

    @wiring.shows(present, listed, go_back, rename, delete)
    def _show(page: PageContext) -> Values:
        takes, whole = page.document.takes, [(0, len(page.film.source))]
        choices = []
        for each, take in takes.items():
            rendered = "" if rendered_runs(page.snapshot.kept(each)) == whole else " · not all rendered"
            choices.append((f"{each}{' (present)' * (take == page.take)}\n{summarize_take(take)}{rendered}", each))
        update = gr.update(choices=choices, visible=bool(takes) or "hidden")
        if page.shown.get(TO_CHOOSE) in takes:  # at no other time, so that the user's choice stays
            page.shown.pop((listed, "value"), None)
            update["value"] = page.shown.pop(TO_CHOOSE)
        none = disabled_if(not takes and "No take has been kept yet.")
        return {
            present: f"A take is a set of settings and keyframes. The present one: {summarize_take(page.take)}",
            listed: update,
            **dict.fromkeys((go_back, rename, delete), none),
        }


def _scores(wiring: Wiring) -> None:
    text("Ground truth", elem_classes="heading")
    truth = text(elem_classes="hint")
    table = template(SCORES, [], elem_id="scores")
    path = path_box("Path of the ground truth")
    with gr.Row():
        upload = gr.UploadButton("Upload", size="md", min_width=60)
        score, drop = button("Score"), button("Detach")
    perceive = button("Score LPIPS and DISTS too")
    wiring.notice("truth-notice")

    @wiring.on(path.submit, emptying=[path])
    def _name(page: PageContext) -> None:
        attach_truth(page.project, wiring.library.path(page.values[path] or ""), keep_copy=False)
        page.submit(ScoreSides())

    @wiring.on(upload.upload, reading=[upload])
    def _upload(page: PageContext) -> None:
        with uploaded([page.values[upload]]) as (file,):
            attach_truth(page.project, file, keep_copy=True)
        page.submit(ScoreSides())

    @wiring.on(drop.click)
    def _drop(page: PageContext) -> None:
        page.project.edit("detaching of the ground truth", lambda document: document.replace(truth=None))

    wiring.on(score.click)(lambda page: page.submit(ScoreSides()))
    wiring.on(perceive.click)(lambda page: page.submit(ScoreSides(perceptual=True)))

    @wiring.shows(truth, path, score, perceive, drop, table)
    def _show(page: PageContext) -> Values:
        snapshot, files = page.snapshot, score_files(page.snapshot)
        rows, none = [], not snapshot.document.truth and "There is no ground truth. Upload one, or give its path."
        for side, file in files.items():
            if file.exists():
                mean = mean_score(scores := [each for each in read_scores(file) if each])
                label = list_sides(snapshot)[side] + ("" if len(scores) == len(snapshot.film.source) else " (in part)")
                rows.append({"label": label, "figures": list(format_score(mean).values())})
        unready, scored = none or page.busy("score"), "All that is rendered is scored."
        all_perceived = files and all(with_distances(file).exists() for file in files.values())
        missing = not is_installed(PERCEPTUAL) and f"Download {PERCEPTUAL.title} under Models first."
        about = "The same frames as they should be. With them, each result is scored frame by frame."
        return {
            truth: about
            if none
            else (snapshot.truth.source.path.name if snapshot.truth else f"{snapshot.document.truth} is missing."),
            path: disabled_if(not wiring.library.takes_paths and NO_FOLDERS),
            score: disabled_if(unready or (files and len(rows) == len(files) and scored)),
            perceive: disabled_if(unready or missing or (all_perceived and scored)),
            drop: disabled_if(none),
            table: rows,
        }
