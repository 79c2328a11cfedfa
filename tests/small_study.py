"""A study of the scratch folder's own file, and what it has stored."""

from scratch import selection


def study(folder, methods, **settings):
    return selection([folder.own], methods, folds_per_job=2, **settings)


def write(folder, name, text):
    (folder.path / name).parent.mkdir(parents=True, exist_ok=True)
    (folder.path / name).write_text(text)
    return name


def kept(folder, method):
    return len(folder.folds().query("method == @method").selected_rows.iloc[0])


def stored_fits(folder):
    return list(folder.path.glob("results/_cache/*/*/own-*/*.json"))
