"""What each rule of the workflow runs, and when it must run again."""
