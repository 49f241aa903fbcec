package main

import (
	"cmp"
	"context"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/bailiff/bailiff/enforcer/norms"
	"github.com/bailiff/bailiff/verifier/standard"
)

type searchInput struct {
	Query string `json:"query" jsonschema:"the words to look for"`
	Limit uint8  `json:"limit,omitempty" jsonschema:"the most paragraphs to return"`
}

type showInput struct {
	Name string `json:"name" jsonschema:"a provision such as Rule 4.2-1, or a section such as 4.2"`
}

type adviseInput struct {
	Provision string `json:"provision"`
	Opinion   string `json:"opinion"`
}

type adviseOutput struct {
	Recorded bool `json:"recorded"`
}

// addStandardTools offers them only where the policy binds a standard.
func (s *server) addStandardTools(served *mcp.Server) {
	if s.project.Policy.Standard == nil {
		return
	}
	readOnly := &mcp.ToolAnnotations{ReadOnlyHint: true}
	mcp.AddTool(served, &mcp.Tool{
		Name: "standard_search", Annotations: readOnly,
		Description: "Search the standard that binds this project. Your answer is held to what you retrieve: " +
			"cite provisions by id, at their own force, and name only what you were shown.",
	}, s.searchStandard)
	mcp.AddTool(served, &mcp.Tool{
		Name: "standard_show", Annotations: readOnly, Description: "Read a provision, or a section with its subsections, of the standard that binds this project.",
	}, s.showStandard)
	mcp.AddTool(served, &mcp.Tool{
		Name: "standard_advise", Description: "Record your opinion of whether a provision is met. It is reported as advice and decides nothing.",
	}, s.advise)
}

func (s *server) standard() (*norms.Standard, error) {
	bound, err := norms.Find(s.base.State, s.base.Project)
	if err != nil {
		return nil, err
	}
	return bound, norms.CheckReach(s.project.Root, &bound.Rules, &s.ceiling.Declaration)
}

func (s *server) searchStandard(_ context.Context, _ *mcp.CallToolRequest, in searchInput) (*mcp.CallToolResult, *standard.Excerpt, error) {
	bound, err := s.standard()
	if err != nil {
		return nil, nil, err
	}
	excerpt, err := bound.Search(in.Query, cmp.Or(int(in.Limit), norms.DefaultHits))
	return nil, excerpt, err
}

func (s *server) showStandard(_ context.Context, _ *mcp.CallToolRequest, in showInput) (*mcp.CallToolResult, *standard.Excerpt, error) {
	bound, err := s.standard()
	if err != nil {
		return nil, nil, err
	}
	excerpt, err := bound.Show(in.Name)
	return nil, excerpt, err
}

func (s *server) advise(_ context.Context, _ *mcp.CallToolRequest, in adviseInput) (*mcp.CallToolResult, *adviseOutput, error) {
	bound, err := s.standard()
	if err == nil {
		err = bound.Advise(in.Provision, "the agent", in.Opinion)
	}
	return nil, &adviseOutput{err == nil}, err
}
