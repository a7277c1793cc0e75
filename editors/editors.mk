# Packages the editor clients. The tests set DIST and DIST_BINARY to package the binary under test.
DIST ?= dist
DIST_BINARY ?= bin/cudalens-static
VSCODE := editors/vscode
NODE_MODULES := $(VSCODE)/node_modules/.package-lock.json
NPM_BIN := $(CURDIR)/$(VSCODE)/node_modules/.bin
VSIX_TARGET := linux-$(if $(filter aarch64,$(shell uname -m)),arm64,x64)
FEATURE := devcontainer-feature-cudalens.tgz

.PHONY: dist devcontainer install-vscode lint-editors

$(NODE_MODULES): $(VSCODE)/package-lock.json
	cd $(VSCODE) && npm ci --loglevel=error

lint-editors: $(NODE_MODULES)
	cd $(VSCODE) && npm run --silent lint

dist: $(DIST_BINARY) $(NODE_MODULES)
	install -D "$(DIST_BINARY)" "$(DIST)/cudalens"
	install -D "$(DIST_BINARY)" $(VSCODE)/out/cudalens
	cd $(VSCODE) && npm run --silent build && "$(NPM_BIN)/vsce" package --target $(VSIX_TARGET) --no-dependencies \
		--skip-license --allow-missing-repository --out out/cudalens.vsix
	mv $(VSCODE)/out/cudalens.vsix "$(DIST)"
	tar -czf "$(DIST)/$(FEATURE)" --owner=0 --group=0 -C "$(DIST)" ./cudalens ./cudalens.vsix \
		-C "$(CURDIR)/editors/devcontainer/cudalens" ./devcontainer-feature.json ./install.sh
	cd "$(DIST)" && sha256sum cudalens cudalens.vsix $(FEATURE) >SHA256SUMS

install-vscode: dist
	code --install-extension "$(DIST)/cudalens.vsix"

devcontainer: dist
	mkdir -p .devcontainer/cudalens
	tar -xzf "$(DIST)/$(FEATURE)" -C .devcontainer/cudalens
