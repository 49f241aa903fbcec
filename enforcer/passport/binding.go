package passport

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/bailiff/bailiff/enforcer/project"
	"github.com/bailiff/bailiff/receipt"
)

// maxExecutable bounds the hashing that an untrusted tree can ask for.
const maxExecutable = 2 << 30

// bindTool is bind for a tool that is not about to run, so its secrets need not be set.
func bindTool(p *project.Project, tool string) (receipt.Binding, error) {
	plan, err := p.Resolve(project.Request{Tool: tool, LookupEnv: func(name string) (string, bool) { return os.Getenv(name), true }})
	if err != nil {
		return receipt.Binding{}, err
	}
	return bind(p.Root, plan)
}

func bind(root string, plan *project.Plan) (receipt.Binding, error) {
	own := &plan.ToolTerms
	terms := receipt.Action{Declaration: own.Declaration, Grants: own.Grants, Limits: own.Limits}
	binding := receipt.Binding{Command: plan.Command, Terms: terms.Digest()}
	searchPath := os.Getenv("PATH")
	for _, variable := range plan.Env {
		if granted, ok := strings.CutPrefix(variable, "PATH="); ok {
			searchPath = granted
		}
	}
	executable, err := find(root, plan.Command[0], searchPath)
	if err == nil {
		binding.Executable, err = digest(executable)
	}
	return binding, err
}

// find searches as execvp(3) does for a command that starts in root.
func find(root, program, searchPath string) (string, error) {
	folders := filepath.SplitList(searchPath)
	if strings.Contains(program, "/") {
		folders = []string{""}
	}
	for _, folder := range folders {
		file := filepath.Join(folder, program)
		if !filepath.IsAbs(file) {
			file = filepath.Join(root, file)
		}
		if info, err := os.Stat(file); err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0 {
			if info.Size() > maxExecutable {
				return "", fmt.Errorf("%s is larger than %d bytes", file, maxExecutable)
			}
			return file, nil
		}
	}
	return "", fmt.Errorf("there is no executable %s; install or build it, or correct the tool's command", program)
}

func digest(name string) (receipt.Digest, error) {
	file, err := os.Open(name)
	if err != nil {
		return receipt.Digest{}, err
	}
	defer file.Close()
	return receipt.SumReader(file)
}
