"""The paper's user study: plan, schedule, store, pages, analysis and report. It never loads torch."""
