package cloudformation

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

const manifestName = "manifest.json"

var assetKey = regexp.MustCompile(`([0-9a-f]{64})\.json`)

// IsAssembly reports whether path is a folder that `cdk synth` wrote.
func IsAssembly(path string) bool {
	manifest, err := readDocument(filepath.Join(path, manifestName))
	return err == nil && manifest.get("artifacts") != nil
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

func readDocument(path string) (*node, error) {
	data, err := readFile(path)
	if err != nil {
		return nil, err
	}
	file, err := parse(path, data)
	if err != nil {
		return nil, err
	}
	return file.root, nil
}

// loadAssembly loads the stacks of a cdk.out folder, and of the stages inside it.
func (l *loader) loadAssembly(dir, region string) error {
	manifest, err := readDocument(filepath.Join(dir, manifestName))
	if errors.Is(err, os.ErrNotExist) {
		return fmt.Errorf("%s is a folder with no %s: name a template, or the cdk.out that `cdk synth` writes",
			dir, manifestName)
	}
	if err != nil {
		return err
	}
	if manifest.get("version") == nil {
		return manifest.errorf("not the manifest of a cdk.out folder: run `cdk synth`")
	}
	for id, artifact := range manifest.get("artifacts").entries {
		switch artifact.get("type").literal() {
		case "aws:cloudformation:stack":
			err = l.loadArtifact(dir, id.text, artifact, region)
		case "cdk:cloud-assembly":
			inner := artifact.get("properties").get("directoryName").literal()
			if !filepath.IsLocal(inner) || filepath.Clean(inner) == "." {
				return id.errorf("a cyclic reference: assembly %s is not in a folder of its own", id.text)
			}
			err = l.loadAssembly(filepath.Join(dir, inner), region)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (l *loader) loadArtifact(dir, id string, artifact *node, region string) error {
	properties := artifact.get("properties")
	file, err := l.open(filepath.Join(dir, properties.get("templateFile").literal()))
	if errors.Is(err, ErrNotTemplate) {
		return nil // a stack with no resources
	}
	if err != nil {
		return fmt.Errorf("stack %s: %w; `cdk synth` writes the folder again", id, err)
	}
	name := cmp.Or(properties.get("stackName").literal(), id)
	env := environment{name: id, deployedAs: name, region: region, constructs: map[string]string{}}
	account, own, _ := strings.Cut(strings.TrimPrefix(artifact.get("environment").literal(), "aws://"), "/")
	if own != "" && own != "unknown-region" {
		env.region = own
	}
	if account != "unknown-account" {
		env.account = account
	}
	metadata := artifact.get("metadata")
	if separate := artifact.get("additionalMetadataFile").literal(); separate != "" {
		// Without it, only the names of the constructs are lost.
		metadata, _ = readDocument(filepath.Join(dir, separate))
	}
	for construct, entries := range metadata.entries {
		for _, entry := range entries.elements() {
			if entry.get("type").literal() == "aws:cdk:logicalId" {
				env.constructs[entry.get("data").literal()] = strings.TrimPrefix(construct.text, "/")
			}
		}
	}
	l.load(file, env, nil)
	return l.err
}

// assetPath finds a CDK nested stack's template by the hash in its URL, for output that has no asset metadata.
func (s *stack) assetPath(d *declaration) string {
	hash := findAssetHash(d.body.get("Properties").get("TemplateURL"))
	if hash == "" {
		return ""
	}
	top := s
	for top.parent != nil {
		top = top.parent
	}
	assets, _ := readDocument(strings.TrimSuffix(top.file.path, ".template.json") + ".assets.json")
	return assets.get("files").get(hash).get("source").get("path").literal()
}

func findAssetHash(n *node) string {
	if n == nil {
		return ""
	}
	if match := assetKey.FindStringSubmatch(n.text); match != nil {
		return match[1]
	}
	for _, item := range n.items {
		if hash := findAssetHash(item); hash != "" {
			return hash
		}
	}
	return ""
}
