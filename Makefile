# Each target first sets up what it lacks, in $(BACKLIT_TOOLS). See scripts/setup.sh.
BACKLIT_TOOLS ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/backlit
PORT ?= 8080
export BACKLIT_TOOLS

# GNU make 3.81, which macOS ships, ignores an exported PATH when it looks up a command.
WITH_TOOLS := env PATH="$(BACKLIT_TOOLS)/bin:$(CURDIR)/node_modules/.bin:$$PATH"
# With the profile of `make dist`, so that the macros are built once for both.
WASM := --target wasm32-unknown-unknown --profile web --no-default-features --features web
# To be fast within 1 MB, the page needs what rustc has not made stable: panics without their lines and values, and
# optimizing only the hot paths for speed.
UNSTABLE := RUSTC_BOOTSTRAP=1 CARGO_TARGET_WASM32_UNKNOWN_UNKNOWN_RUSTFLAGS="-Zlocation-detail=none -Zfmt-debug=shallow --cfg=hot_paths"
PLAYWRIGHT := $(WITH_TOOLS) playwright test --config tests/browser

.PHONY: serve dist test lint test-rust test-browser conformance bench
.NOTPARALLEL:

serve: dist
	@node scripts/site/serve.js dist $(PORT)

dist:
	@$(WITH_TOOLS) scripts/setup.sh wasm node site
	$(WITH_TOOLS) $(UNSTABLE) trunk build --release

# The page's build spends minutes on one core, so the Rust tests run beside it. The set-up comes first, as both need it.
test:
	@$(WITH_TOOLS) scripts/setup.sh wasm node site linters browser
	$(MAKE) dist lint & trap 'kill $$!' INT TERM; $(MAKE) test-rust; status=$$?; wait $$! && exit $$status
	$(PLAYWRIGHT)

lint:
	@$(WITH_TOOLS) scripts/setup.sh wasm node linters
	cargo fmt --check
	cargo clippy --locked --features page --all-targets -- -D warnings
	$(UNSTABLE) cargo clippy --locked $(WASM) --lib --bins -- -D warnings
	cargo fmt --check --manifest-path fuzz/Cargo.toml
	cargo clippy --manifest-path fuzz/Cargo.toml --target-dir target --no-default-features -- -D warnings
	$(WITH_TOOLS) biome ci --error-on-warnings
	$(WITH_TOOLS) tsc
	$(WITH_TOOLS) tsc --project src/ui/offline
	$(WITH_TOOLS) ruff check scripts
	$(WITH_TOOLS) ruff format --check scripts
	cd scripts && $(WITH_TOOLS) mypy bench && $(WITH_TOOLS) mypy conformance
	$(WITH_TOOLS) shellcheck .ci/run $$(find scripts -name '*.sh')

test-rust:
	@scripts/setup.sh rust
	cargo test --locked --features page

# The browser tests compare the page with the command line, which test-rust builds.
test-browser: dist test-rust
	@$(WITH_TOOLS) scripts/setup.sh browser
	$(PLAYWRIGHT)

conformance:
	@scripts/setup.sh rust python
	python3 scripts/conformance/main.py

bench: dist
	@$(WITH_TOOLS) scripts/setup.sh python browser
	$(WITH_TOOLS) python3 scripts/bench/main.py
