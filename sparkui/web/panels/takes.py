"""The panel for keeping takes and returning to them, and for scoring them against a ground truth."""

import gradio as gr

from engines.errors import UserError
from sparkui.render.compare.scorebook import read_scores, score_files
from sparkui.render.compare.scoring import mean_score
from sparkui.render.compare.sides import list_sides
from sparkui.render.jobs.tasks import ScoreSides
from sparkui.render.result import rendered_runs
from sparkui.render.workbench.opening import attach_truth
from sparkui.web.describing import summarize_take
from sparkui.web.library import NO_FOLDERS
from sparkui.web.parts import button, text, uploaded
from sparkui.web.wiring import Scene, Values, Wiring, unless

SCORES = """
{{#if value.length}}<table><tr><td></td><th>PSNR</th><th>SSIM</th><th>Flicker</th></tr>
{{#each value}}<tr><th>{{label}}</th><td>{{psnr}}</td><td>{{ssim}}</td><td>{{flicker}}</td></tr>{{/each}}</table>{{/if}}
"""


def takes_panel(wiring: Wiring) -> None:
    _takes(wiring)
    _scores(wiring)


def _takes(wiring: Wiring) -> None:
    present = text(elem_classes="hint")
    with gr.Row(elem_classes="field"):
        name = gr.Textbox(label="Name", placeholder="Optional", max_lines=1, min_width=120, scale=2)
        keep = button("Keep this take", min_width=120)
    listed = gr.Radio([], label="Kept takes", info="Choose them as A or B, above the picture.", elem_id="takes")
    with gr.Row():
        go_back, rename, delete = button("Return to it", min_width=100), button("Rename"), button("Delete")
    wiring.notice("takes-notice")

    def chosen(scene: Scene) -> str:
        if scene.values[listed] not in scene.now.document.takes:
            raise UserError("Choose a take in the list first.")
        return str(scene.values[listed])

    @wiring.on(keep.click, name.submit, emptying=[name])
    def _keep(scene: Scene) -> None:
        scene.now.project.edit("keeping of a take", lambda document: document.keeping_take(scene.values[name] or ""))

    @wiring.on(go_back.click, reading=[listed], unchecked=True)
    def _return(scene: Scene) -> None:
        scene.now.project.edit("return to a take", lambda document: document.returning_to(chosen(scene)))

    @wiring.on(rename.click, reading=[listed], unchecked=True, emptying=[name])
    def _rename(scene: Scene) -> None:
        if not (new := (scene.values[name] or "").strip()):
            raise UserError("Type the new name under Name first.")
        scene.now.project.edit("renaming of a take", lambda document: document.renaming_take(chosen(scene), new))

    @wiring.on(delete.click, reading=[listed], unchecked=True)
    def _delete(scene: Scene) -> None:
        scene.now.project.edit("deletion of a take", lambda document: document.without_take(chosen(scene)))

    @wiring.shows(present, listed, go_back, rename, delete)
    def _show(scene: Scene) -> Values:
        takes, whole = scene.now.document.takes, [(0, len(scene.now.film.source))]
        choices = []
        for each, take in takes.items():
            rendered = "" if rendered_runs(scene.now.kept(each)) == whole else " · not all rendered"
            choices.append((f"{each}{' (present)' * (take == scene.take)}\n{summarize_take(take)}{rendered}", each))
        none = unless(not takes and "No take has been kept yet.")
        return {
            present: f"The present take: {summarize_take(scene.take)}",
            listed: gr.update(choices=choices, visible=bool(takes) or "hidden", value=next(reversed(takes), None)),
            **dict.fromkeys((go_back, rename, delete), none),
        }


def _scores(wiring: Wiring) -> None:
    text("Ground truth", elem_classes="heading")
    truth = text(elem_classes="hint")
    table = gr.HTML([], html_template=SCORES, js_on_load=None, apply_default_css=False, elem_id="scores")
    path = gr.Textbox(label="Path of the ground truth", placeholder="Paste it and press Enter", max_lines=1)
    with gr.Row():
        upload = gr.UploadButton("Upload", size="md", min_width=60)
        score, drop = button("Score"), button("Detach")
    wiring.notice("truth-notice")

    @wiring.on(path.submit, emptying=[path])
    def _name(scene: Scene) -> None:
        attach_truth(scene.now.project, wiring.library.path(scene.values[path] or ""), keep_copy=False)
        scene.submit(ScoreSides())

    @wiring.on(upload.upload, reading=[upload])
    def _upload(scene: Scene) -> None:
        with uploaded([scene.values[upload]]) as (file,):
            attach_truth(scene.now.project, file, keep_copy=True)
        scene.submit(ScoreSides())

    @wiring.on(drop.click)
    def _drop(scene: Scene) -> None:
        scene.now.project.edit("detaching of the ground truth", lambda document: document.but(truth=None))

    wiring.on(score.click)(lambda scene: scene.submit(ScoreSides()))

    @wiring.shows(truth, path, score, drop, table)
    def _show(scene: Scene) -> Values:
        now, files = scene.now, score_files(scene.now)
        rows, none = [], not now.document.truth and "There is no ground truth. Upload one, or give its path."
        for side, file in files.items():
            if file.exists():
                psnr, ssim, flicker = mean_score(scores := [each for each in read_scores(file) if each])
                label = list_sides(now)[side] + ("" if len(scores) == len(now.film.source) else " (in part)")
                rows.append(
                    {"label": label, "psnr": f"{psnr:.2f}", "ssim": f"{ssim:.4f}", "flicker": f"{flicker or 0:.2f}"}
                )
        about = "The same frames as they should be. With it, every side is scored frame by frame."
        return {
            truth: about
            if none
            else (now.truth.source.path.name if now.truth else f"{now.document.truth} is missing."),
            path: unless(not wiring.library.takes_paths and NO_FOLDERS),
            score: unless(
                none or scene.busy("score") or (files and len(rows) == len(files) and "All that is rendered is scored.")
            ),
            drop: unless(none),
            table: rows,
        }
