//! The code that a command needs.

use std::fs;

use crate::home::Home;

#[test]
fn a_script_gets_its_project_up_to_the_nearest_manifest() {
    Home::with(
        "mono/package.json mono/node_modules/ mono/app/package.json mono/app/dist/index.js \
         loose/server.py loose/bare link>mono/app",
    )
    .grants(&[
        ("node mono/app/dist/index.js", "read ~/mono/app, read ~/mono/node_modules"),
        ("node link/dist/index", "read ~/mono/app, read ~/mono/node_modules"),
        ("node --import tsx ~/mono/app", "read ~/mono/app, read ~/mono/node_modules"),
        ("python3.12 -u loose/server.py", "read ~/loose"),
        ("python loose/bare", "read ~/loose"),
        ("bash -e loose/bare", "read ~/loose"),
    ]);
}

#[test]
fn a_folder_that_holds_much_else_is_never_a_project() {
    Home::with(
        "package.json server.js Downloads/package.json Downloads/server.js bin/tool.sh bin/other",
    )
    .grants(&[
        ("node server.js", "read ~/server.js"),
        ("node Downloads/server.js", "read ~/Downloads/server.js"),
        ("sh bin/tool.sh", "read ~/bin/tool.sh"),
        ("node .", ""),
        ("npm start", ""),
    ]);
}

#[test]
fn an_installed_package_gets_its_modules_and_not_the_project_around_them() {
    Home::with("app/package.json app/node_modules/a/node_modules/b/index.js")
        .grants(&[("node app/node_modules/a/node_modules/b/index.js", "read ~/app/node_modules")]);
}

#[test]
fn a_virtual_environment_brings_its_python_and_the_project_that_it_is_in() {
    let home = Home::with(
        "python/bin/python3* python/lib/ python/notes \
         tool/pyvenv.cfg tool/bin/python>python/bin/python3 tool/bin/server* \
         app/pyproject.toml app/main.py app/.venv/pyvenv.cfg app/.venv/bin/python>python/bin/python3",
    );
    let first_line = format!("#!{}/tool/bin/python\n", home.path.display());
    fs::write(home.path.join("tool/bin/server"), first_line).unwrap();
    let with_app = "read ~/app, read ~/python/bin, read ~/python/lib";
    home.grants(&[
        ("tool/bin/server", "read ~/python/bin, read ~/python/lib, read ~/tool"),
        ("app/.venv/bin/python -m installed", with_app),
        ("python app/main.py", with_app),
        ("sh -c '. app/.venv/bin/activate; server'", with_app),
    ]);
}

#[test]
fn a_program_in_the_local_folder_does_not_get_the_data_beside_it() {
    Home::with(".local/bin/tool* .local/lib/ .local/share/mail")
        .grants(&[("~/.local/bin/tool", "read ~/.local/bin/tool, read ~/.local/lib")]);
}

#[test]
fn a_module_gets_the_working_folder_only_if_it_is_there() {
    Home::with("app/src/server.py app/tool/__main__.py libs/").cd("app").grants(&[
        ("python -m src.server", "read ~/app"),
        ("python -X utf8 -m tool", "read ~/app"),
        ("python -m installed", ""),
        ("PYTHONPATH=~/libs:~/absent python -m installed", "read ~/libs"),
        ("python -c tool", ""),
        ("server -m tool", ""),
    ]);
}

#[test]
fn a_runner_reads_the_project_that_it_runs() {
    let home = Home::with(
        "app/package.json app/build/ app/data/ \
         py/pyproject.toml py/uv.lock py/.venv/pyvenv.cfg py/server/ py/main.py py/.env",
    );
    home.grants(&[
        ("npm run build --prefix app", "read ~/app"),
        ("pnpm -C app start data", "read ~/app, write ~/app/data"),
        ("yarn --cwd=app build", "read ~/app"),
        ("uv --directory py run --env-file .env server", "read ~/py"),
        ("uv run --directory ~/py main.py --db ./new.db", "read ~/py, write ~/py/new.db"),
        ("uv run --project py tool app", "read ~/py, write ~/app"),
    ]);
    home.cd("app").grants(&[
        ("npm run build", "read ~/app"),
        ("npm start -- data", "read ~/app, write ~/app/data"),
    ]);
}

#[test]
fn a_runner_does_not_get_a_project_that_it_was_merely_typed_in() {
    Home::with("app/package.json app/pyproject.toml other/server.py other/server.ts")
        .cd("app")
        .grants(&[
            ("uv run --with mcp mcp run ~/other/server.py", "read ~/other"),
            ("bun ~/other/server.ts", "read ~/other"),
            ("deno run -A npm:server", ""),
            ("pnpm dlx server", ""),
            ("npm exec --yes server", ""),
            ("npx --unknown server", ""),
            ("uv tool run --unknown server", ""),
            ("sh -c 'npx -y server'", ""),
        ]);
}

#[test]
fn shells_and_wrappers_are_read_through() {
    Home::with("app/package.json app/index.js app/data/ path/node* tools/ vars .ssh/vars").grants(
        &[
            ("sh -c 'cd app && exec node index.js 2>/dev/null'", "read ~/app, read ~/path/node"),
            (
                "bash -l -c 'cd app; server data 2>>~/server.log'",
                "write ~/app/data, write ~/server.log",
            ),
            ("bash -lc 'export DATA_DIR=tools; server'", "write ~/tools"),
            ("sh -c 'source vars; . .ssh/vars'", "read ~/vars, withhold ~/.ssh/vars"),
            ("env PATH=~/tools:~/app nice -n 5 node app", "read ~/app, read ~/path/node"),
            ("bridge -- node app", "read ~/app, read ~/path/node"),
            (&"env ".repeat(100_000), ""),
        ],
    );
}
