site_name: rfbridge
theme: readthedocs
exclude_docs: "*.py"
validation: { omitted_files: warn, anchors: warn, unrecognized_links: warn }
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_style: numpy
            docstring_options: { warnings: false } # types are in the signatures, and keywords come from the settings
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            heading_level: 3
nav:
  - index.md
  - Analyse your study: [tutorial.md, find.md, designs.md, second-cohort.md, inputs.md, outputs.md, plots.md]
  - Replicate the papers: [replicating.md, methods.md, other-methods.md, papers.md]
  - Get R's numbers in Python: [from-r.md, estimators.md, engine.md]
  - Test your port: [ports.md]
  - Reference: [api.md, glossary.md, validation.md, performance.md, architecture.md]
