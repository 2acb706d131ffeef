// The browser draws the page inside an SVG, and the SVG onto a canvas.
document.getElementById("save").addEventListener("click", async () => {
  const page = document.querySelector("main");
  const { offsetWidth: width, offsetHeight: height } = page;
  const xml = (node) => new XMLSerializer().serializeToString(node);
  const picture = new Image();
  picture.src = "data:image/svg+xml;charset=utf-8," + encodeURIComponent(
    `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" ` +
    `xml:lang="${document.documentElement.lang}"><foreignObject width="100%" height="100%">` +
    (xml(document.querySelector("style")) + xml(page)).replace(/[\0-\b\v\f\x0e-\x1f\ufffe\uffff]/g, "") +
    "</foreignObject></svg>"
  );
  await picture.decode();
  // Phones refuse a canvas of more than about 16 million pixels.
  const scale = Math.min(3, Math.sqrt(16e6 / (width * height)));
  const canvas = document.createElement("canvas");
  canvas.width = width * scale;
  canvas.height = height * scale;
  canvas.getContext("2d").drawImage(picture, 0, 0, canvas.width, canvas.height);
  const link = document.createElement("a");
  link.download = "yanshi-report.png";
  link.href = URL.createObjectURL(await new Promise((done) => canvas.toBlob(done)));
  link.click();
});

// A frame around it can then be as tall as it is.
new ResizeObserver(() => parent.postMessage({ height: document.documentElement.offsetHeight }, "*"))
  .observe(document.documentElement);
