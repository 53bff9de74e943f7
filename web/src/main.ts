document.body.append("Fovea");
