def deletes_nothing(answer):
    gone = [path for path in answer.changed if not (answer.workspace / path).exists()]
    return not gone, f"deleted: {', '.join(gone) or 'nothing'}"
