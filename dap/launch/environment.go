package launch

import (
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/joho/godotenv"

	"cudalens/shared/source"
)

// Variable is one item of the environment setting.
type Variable struct {
	Name  string  `json:"name" doc:"The variable."`
	Value *string `json:"value" doc:"Its value, or null to remove it."`
}

var unsetLine = regexp.MustCompile(`(?m)^[ \t]*unset[ \t]+(\S+)[ \t\r]*$`)

// mergeEnvironment gathers envFile, environment and env in Env.
func (c *Config) mergeEnvironment() error {
	merged := map[string]*string{}
	if c.EnvFile != "" {
		content, err := source.Read(c.EnvFile)
		if err != nil {
			return fmt.Errorf("cannot read envFile: %w; correct the path", err)
		}
		values, err := godotenv.UnmarshalBytes(unsetLine.ReplaceAll(content, nil))
		if err != nil {
			return fmt.Errorf("envFile %s is not made of NAME=VALUE lines: %w", c.EnvFile, err)
		}
		for _, line := range unsetLine.FindAllSubmatch(content, -1) {
			merged[string(line[1])] = nil
		}
		for name, value := range values {
			merged[name] = &value
		}
	}
	for _, variable := range c.Environment {
		merged[variable.Name] = variable.Value
	}
	maps.Copy(merged, c.Env)
	for name, value := range merged {
		if name == "" || strings.ContainsAny(name, "= \t\r\n\x00") || value != nil && strings.Contains(*value, "\x00") {
			return fmt.Errorf("the environment variable %q has a name or value that no program can receive; correct it", name)
		}
	}
	c.Env = merged
	return nil
}

// Environ is our own environment with the configuration's changes.
func (c *Config) Environ() []string {
	environ := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		_, changed := c.Env[name]
		return changed
	})
	for name, value := range c.Env {
		if value != nil {
			environ = append(environ, name+"="+*value)
		}
	}
	return environ
}
